/* What the gate judges of a git landing. Each version of a file in a new commit or in the index is an effect on that
 * file's path, and each ref that moves is one on its name in the git directory. None of them is landed as it is. */
#pragma once

#include "core/base/map.h"
#include "core/proto/change.h"
#include "sandbox/tree/repository/generation.h"

struct task;
struct tree;

struct git_effect {
    char *where;       /* "commit 1a2b3c4", "index" or "records" */
    bool shown;        /* the work tree will not have this content */
    struct buf before; /* for a diff; the new content is in the change */
};

/* Zero is valid. */
struct git_effects {
    struct changes changes;
    struct git_effect *items; /* one for each change */
    struct map known;         /* a key for all that was looked at, also where it needed no effect */
    size_t loaded;
    bool forbidden;       /* git_effects_report has sent one that the gate refuses */
    struct strings large; /* the ids of the LFS content that the versions point to */
};

void git_effects_free(struct git_effects *effects);
/* Adds those of an entry that has been derived. `files` is what lands in the work tree with them; it may be
 * NULL, and then nothing is compared or loaded. */
void git_effects_add(struct git_effects *effects, struct tree *tree, const struct generation *generation,
                     const struct generation_entry *entry, const struct changes *files);
/* Adds one that stands for a whole git directory. With `created` it is a new one. */
void git_effects_add_directory(struct git_effects *effects, const struct site *site, bool created);
/* Adds one for a landing that changes only harmless settings. The config itself is guarded, so it is one on the refs.
 */
void git_effects_add_settings(struct git_effects *effects, const struct site *site);
/* Whether `later` brings no content and moves no ref that `judged` does not. A commit's id may differ. */
bool git_effects_cover(const struct git_effects *judged, const struct git_effects *later);
/* Sends them and their diffs to the gate, and returns how many. With `drafted` they go into the draft, and the gate
 * hears only of whole directories and of what it would refuse. */
size_t git_effects_report(struct git_effects *effects, struct tree *tree, struct task *task, bool drafted);
/* Where the draft has the LFS content with this id, or NULL. The caller frees it. */
char *git_effects_find_large(const struct generation *generation, const struct site *site, const char *id);
/* The name of that content in a git directory. The caller frees it. */
NEVER_NULL char *git_effects_name_large(const char *id);
