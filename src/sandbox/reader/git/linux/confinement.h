/* Confinement for a process that must open a repository's files by name. */
#pragma once

#include "core/base/strings.h"

/* From here on the process can read `roots` (files or folders, which end with NULL) and the system's libraries, and
 * replace itself with `program`, unless that is NULL. It cannot write a file, make a socket, start a process or signal
 * one. */
MUST_USE bool confinement_enter(char *const *roots, const char *program, struct error *err);
/* The same, except that it can fork, and can read no file at or below a path in `withheld`. Each child is to call
 * confinement_enter_child before it runs `program`. */
MUST_USE bool confinement_enter_parent(char *const *roots, const struct strings *withheld, const char *program,
                                       struct error *err);
MUST_USE bool confinement_enter_child(struct error *err);
/* As confinement_enter_parent, for a process that may also change what lies in `folder`. Each child is to call
 * confinement_enter_writing_child. */
MUST_USE bool confinement_enter_writer(char *const *roots, const char *folder, const char *program, struct error *err);
MUST_USE bool confinement_enter_writing_child(struct error *err);

/* Whether a file is there and may not be opened. */
bool confinement_refuses(const char *path);
/* Git asks access(2) whether it can read a config file or an ignore list outside the work tree. Landlock has no say in
 * that call, and git gives up if the file then does not open. After this, git is told that there is no such file, and
 * goes on without any of them. It comes before confinement_enter_child. */
MUST_USE bool confinement_hide_optional_files(struct error *err);
