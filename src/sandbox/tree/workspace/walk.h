/* Listing and searching, a few milliseconds at a time so that the gate stays responsive. Links are listed and never
 * followed. A start that git ignores is walked all the same, because it was asked for by name. */
#pragma once

#include "sandbox/tree/workspace/roots.h"

struct loop;
struct walk;

struct walk_request {
    const struct place *start; /* a folder or a file */
    const char *glob;          /* gitignore syntax, from `start`; NULL for every file */
    const char *pattern;       /* PCRE2; NULL lists names and reads nothing */
    const struct path_rules *rules;
    struct view user_ignores; /* the text of git's global ignore file */
    bool for_completion;      /* many more names, and nothing but names */
};

/* `text` has one name a line, or "name:line:text" a match, sorted and capped, and says so where it was cut.
 * `failure` is NULL on success. The walk is freed when this returns. */
typedef void walk_done(void *context, struct view text, const struct error *failure);

/* Lists or searches in slices on the loop, leaving out .git, what git ignores and what the rules keep from being
 * read. `done` is never called from within workspace_walk, nor after walk_cancel. Of the request, only `rules` must
 * outlive this call. */
struct walk *workspace_walk(struct workspace *workspace, struct loop *loop, const struct walk_request *request,
                            walk_done *done, void *context, struct error *err);
void walk_cancel(struct walk *walk);
