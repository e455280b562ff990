/* Runs git's plumbing on a copy of a git directory. Git can start no process, and write only the job's folder. */
#pragma once

#include "core/base/map.h"
#include "core/base/strings.h"

/* All is lent, so a caller copies the struct to change a member for one call. */
struct plumbing {
    const char *program;
    const char *directory;
    const char *work_tree;
    const char *objects;     /* where new ones go */
    const char *borrowed[3]; /* further folders of objects; each may be NULL */
    const char *index;       /* NULL for the directory's own */
    const char *input_file;  /* unless NULL, in place of `input` */
    const char *output_file; /* unless NULL, in place of `out` */
    struct error *err;
};

/* `words` has spaces between the arguments, and each {} is replaced by the next string. Git's output is appended to
 * `out`, which may be NULL. Returns git's exit status, and sets the error unless that is 0. */
MUST_USE int plumbing_status(struct buf *out, const struct plumbing *git, struct view input, const char *words, ...);
#define plumbing_run(...) (plumbing_status(__VA_ARGS__) == 0)

/* A map whose values are owned strings. An empty string stands for an absent key. */
#define AUTO_TEXTS CLEANUP(texts_free)
void texts_free(struct map *texts);
void texts_set(struct map *texts, struct view key, struct view value);
NEVER_NULL const char *texts_get(const struct map *texts, const char *key);
/* Appends, sorted, each key for which the two differ. */
void texts_compare(struct strings *keys, const struct map *left, const struct map *right);
