/* Chooses the part of a draft that is to land, and takes it out of the draft once it has. */
#pragma once

#include "core/proto/names.h"
#include "sandbox/tree/draft/drafting.h"

/* Whether the op's `only`, if it has one, covers this name, and its `leave` does not. */
bool selection_covers(const cJSON *op, const char *name);
/* Whether the draft holds something that this mode lands without being told which. */
bool selection_has_any(const struct tree *tree, enum mode mode);
/* Under the draft's lock, once it has caught up: the changes for the op `land`, in order of name, of which there may be
 * none. `remarks` gets a sentence about what has to be left out. docs/protocol.md describes the op. */
MUST_USE bool selection_make(struct changes *changes, struct strings *remarks, struct tree *tree, const cJSON *op,
                             enum mode mode, struct error *err);
/* Whether those changes leave some of the draft's source out, or the op leaves git out. */
bool selection_is_partial(const struct tree *tree, const cJSON *op, const struct changes *changes);
/* Under the draft's lock, once those changes have landed. If this fails, or never happens, the next catch-up finds that
 * the real tree has the source already. */
MUST_USE bool selection_settle(struct tree *tree, const struct changes *changes, enum mode mode, struct error *err);
/* Whether a running command keeps `op` from changing the draft now. */
bool selection_must_wait(const struct tree *tree, const cJSON *op);
/* Whether the list has another file of the same database as `name`. They are picked and dropped together. */
bool selection_lists_database(const struct tree *tree, const cJSON *list, const char *name);
