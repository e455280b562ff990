/* Keeps a generation up with the real git directories. A generation that is changed here must be the caller's own, not
 * one that a draft names, since its copies are replaced one by one. */
#pragma once

#include "sandbox/tree/repository/generation.h"

/* Whether following_catch_up has anything to do. It starts no process. */
bool following_is_due(const struct generation *generation, const struct layout *layout);
/* Brings the person's changes into each entry, works out what would land, and removes the entries with nothing of the
 * draft's left. `notes` gets a sentence for each thing that the person or the model would not expect. An entry that
 * git can no longer read is held. Only one that it has never read is a failure. */
MUST_USE bool following_catch_up(struct generation *generation, struct workspace *workspace, struct strings *notes,
                                 struct error *err);
/* Does to an entry's draft what was done between the trusted copies `start` and `end`. */
MUST_USE bool following_add_work(struct generation *generation, struct generation_entry *entry,
                                 struct workspace *workspace, const char *start, const char *end, struct strings *notes,
                                 struct error *err);
/* Parts of an entry, as generation_path takes them. */
#define FOLLOWING_DERIVED "derived"
#define FOLLOWING_JOB FOLLOWING_DERIVED "/job"
#define FOLLOWING_REAL FOLLOWING_DERIVED "/real" /* a trusted copy of the real directory */

/* Makes the entry's `derived` say what landing it would do now, with those parts. It is reused while the real directory
 * stays as it is. On a generation that a draft names, forget it again before the draft's lock is released. */
MUST_USE bool following_derive(const struct generation *generation, struct generation_entry *entry,
                               struct workspace *workspace, struct error *err);
void following_forget_derived(struct generation *generation);
/* Appends the name of each file that the entry's commits or index change, also while it is held. */
void following_list_changed(struct strings *names, const struct generation *generation,
                            const struct generation_entry *entry, struct workspace *workspace);
/* Once a generation's work has landed: removes the entries that hold nothing else. Catching up would find the same. */
void following_forget_landed(struct generation *generation);
