/* What the gate reads for the model unasked: instruction files, skills and mentions. Each read is an action. */
#pragma once

#include "core/gate/state.h"

/* Appends a file's text, in UTF-8 and masked, or a folder's readable names. A refusal is a recorded violation. */
MUST_USE bool attachment_read(struct buf *out, struct run *run, const struct place *place, struct error *err);
/* Resolves `path`, and says whether something of this kind stands there that may be read. It records nothing. */
bool attachment_find(struct place *place, struct run *run, const char *path, enum node_kind kind);
/* Appends saved bytes in UTF-8 and masked. Binary content is an error. */
MUST_USE bool attachment_decode(struct buf *out, const struct run *run, struct view bytes, struct error *err);
