/* Confinement for a process that must open a repository's files by name. */
#pragma once

#include "core/base/error.h"

/* From here on the process can read `roots` (files or folders, which end with NULL) and the system's libraries, and
 * replace itself with `program`, unless that is NULL. It cannot write a file, make a socket, start a process or signal
 * one. */
MUST_USE bool cell_enter(char *const *roots, const char *program, struct error *err);
/* The same, except that it can fork. Each child is to call cell_enter_child before it runs `program`. */
MUST_USE bool cell_enter_parent(char *const *roots, const char *program, struct error *err);
MUST_USE bool cell_enter_child(struct error *err);
