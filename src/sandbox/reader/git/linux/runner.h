/* Runs the git program on one repository. Git can start no process, so it runs nothing that the repository names. */
#pragma once

#include "core/base/strings.h"

/* All is lent. */
struct runner {
    const char *program;
    const char *git_directory;
    const char *work_tree;
    const struct strings *settings; /* each as git's -c takes it; may be NULL */
    const struct strings *excluded; /* paths that runner_add_path leaves out; may be NULL */
    bool without_optional_files;    /* see confinement_hide_optional_files */
    bool without_system_config;     /* for runner_list_all_settings; no other git is given it */
};

/* The git that the tree worker chose, else the system's, or NULL. */
const char *runner_find_program(void);
/* Replaces this process, which is already in a confinement, with git. It returns only on failure. */
MUST_USE bool runner_become(const struct runner *runner, const struct strings *arguments, struct error *err);
/* Appends what git prints, and is true if git succeeds. Its complaints go to this process's standard error. The caller
 * has used confinement_enter_parent. */
MUST_USE bool runner_run(struct buf *out, const struct runner *runner, const struct strings *arguments,
                         struct view input);
/* The same for arguments with spaces between them, and then runner_add_path unless `path` is NULL. */
MUST_USE bool runner_ask(struct buf *out, const struct runner *runner, const char *words, const char *path);
/* Appends `git config --list -z --show-scope` as the person's own git prints it, in this process's environment. The
 * caller is not yet in a confinement. Git gets one in which it can read any file, since a config may include any. */
MUST_USE bool runner_list_all_settings(struct buf *out, const struct runner *runner);

/* Ends the options, and keeps git to `path` unless that is empty. */
void runner_add_path(struct strings *arguments, const struct runner *runner, const char *path);
/* The argument that stands for just that path, whatever characters it holds. The caller frees it. */
NEVER_NULL char *pathspec_of(struct view path);
/* Adds each of the words, which have spaces between them. */
void words_add(struct strings *list, const char *words);
