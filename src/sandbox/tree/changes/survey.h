/* A list of changes as a reviewer needs it: which are build output, which are renames, and which are better summed up
 * than listed. Take it before they land, since it asks git about the tree as it is. */
#pragma once

#include "core/base/map.h"
#include "core/proto/effect.h"

struct tree;

enum showing {
    SHOWN_LISTED,
    SHOWN_IMPLIED, /* a folder that comes or goes with what it holds, or a file that was only touched */
    SHOWN_IGNORED, /* counted in its folder's sum */
    SHOWN_GIT,     /* told as refs and commits */
};

/* What is known of one change. */
struct remark {
    enum showing showing;
    bool ignored;
    bool output;        /* ignored, and new, made by a command or a well-known cache */
    bool inherited;     /* its content comes from a file that was not output, so it is not remembered as made */
    bool touch;         /* only its time is new */
    const char *folder; /* the outermost ignored folder that it is or lies in, or NULL */
    char *guard;        /* the rule that guards it, or NULL */
    const char
        *in_git;      /* unless NULL, it is no file's change but one in this commit, in the index or in git's records */
    const char *twin; /* the other name of a rename, or NULL */
};

/* Zero is valid. */
struct survey {
    const struct changes *changes; /* lent */
    struct remark *remarks;        /* one for each change */
    struct changes folders;        /* every folder on the way to a change */
    struct buf git;
};

/* Without `thorough`, git is not asked and nothing counts as ignored. */
void survey_take(struct survey *survey, struct tree *tree, const struct changes *changes, bool thorough);
void survey_free(struct survey *survey);

/* Whether a tool fills this path again at will, going by its name: a well-known cache, or with `dependencies` also a
 * folder of installed packages. */
bool survey_is_disposable(const char *name, bool dependencies);
/* Whether it is a cache, also one among installed packages, so that nobody need hear of a change to it. */
bool survey_is_cache(const char *name);

/* Adds `guarded`, `in_git`, `ignored`, `touched`, `renamed_from` and `renamed_to` to the description of the change at
 * `index`. */
void survey_annotate(cJSON *json, const struct survey *survey, size_t index);
/* A new object: `files`, and `ignored` and `git` for what is not listed. */
NEVER_NULL cJSON *survey_summarise(const struct survey *survey);
/* The same in a sentence's worth of words. */
void survey_phrase(struct buf *out, const struct survey *survey);
