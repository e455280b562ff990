/* The generations that a draft keeps, and its store of objects. The manifest names the current generation. Earlier ones
 * stay, so that a step can be taken back. All but the reading is done under the draft's lock. */
#pragma once

#include "core/base/map.h"
#include "sandbox/tree/draft/revision.h"
#include "sandbox/tree/repository/generation.h"

struct tree;

/* The current generation, which is empty if there is none. Its copies stay in place only under the draft's lock. */
MUST_USE bool keeping_read(struct generation *generation, const struct tree *tree, struct error *err);
/* A number that changes when the current generation does; 0 if there is none. */
uint64_t keeping_identity(const struct tree *tree);
/* Fills `copy`, in `folder`, with the current generation's entries. */
MUST_USE bool keeping_copy(struct generation *copy, const char *folder, const struct tree *tree, struct error *err);
/* The absolute path of `name` in the draft's git folder. The caller frees it. */
NEVER_NULL char *keeping_path(const struct tree *tree, const char *name);

/* The person may drop the commit that the draft builds on, and prune it. Such a commit is recent, so it is loose or in
 * a small pack. A second name in `store` keeps those files, and nothing ever writes through it. */
void keeping_pin(const char *store, const struct site *site, const struct layout *layout);
/* Moves a generation into the draft. It is the current one once `revision` has been committed. */
MUST_USE bool keeping_add(struct generation *generation, struct revision *revision, const struct tree *tree,
                          struct error *err);
/* Brings the current generation up to date with the real directories. It keeps its name, since it holds the same work.
 * `landed` says that this work has just landed.
 */
MUST_USE bool keeping_catch_up(struct tree *tree, bool landed, struct error *err);
/* Moves to `notes` what catching up has had to say since the last call, in this process or another. */
void keeping_take_notes(struct strings *notes, const struct tree *tree);
/* Has git note the times and inodes that files have in the draft's layer. */
void keeping_refresh_indexes(struct tree *tree);
/* Once the draft's git work has landed: removes the earlier generations and the objects. */
void keeping_tidy(const struct tree *tree);
/* Removes each generation but the current one whose name is no key of `needed`. */
void keeping_sweep(const struct tree *tree, const struct map *needed);
