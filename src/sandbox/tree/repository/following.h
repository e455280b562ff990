/* Keeps a generation up with the real git directories. The generation must be the caller's own, not one that a draft
 * names, since its copies are replaced one by one. */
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
/* Asks what landing an entry would do now. `folder` is made anew, and gets the job's folder as "job" and a trusted copy
 * of the real directory as "real". */
MUST_USE bool following_derive(struct carrier_answer *answer, uint64_t *stamp, const struct generation *generation,
                               const struct generation_entry *entry, struct workspace *workspace, const char *folder,
                               struct error *err);
