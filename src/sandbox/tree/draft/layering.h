/* Makes a draft's layer agree with its manifest. Content only ever moves, by rename, between the layer and the folder
 * `kept`, so a revision can be applied again from any point. All of this is done under the manifest's lock. */
#pragma once

#include "sandbox/tree/draft/manifest.h"

/* Opens the layer. For a draft without a revision it first clears what an earlier one left, and makes the folders. */
MUST_USE bool layering_prepare(struct manifest *manifest, struct error *err);
/* Before a revision is logged: puts its new content in `kept`, and notes what the layer has at each name. */
MUST_USE bool layering_stage(const struct manifest *manifest, struct revision *revision, bool durable,
                             struct error *err);
/* Once the manifest has taken the revision. */
MUST_USE bool layering_apply(const struct manifest *manifest, const struct revision *revision, struct error *err);
/* Whether the layer's folder `name`, or one above it, replaces the real one. So it is if there is no such folder. */
bool layering_is_within_opaque(const struct manifest *manifest, struct view name);
/* Removes what was kept for a revision. */
void layering_discard(const struct manifest *manifest, int64_t serial);
