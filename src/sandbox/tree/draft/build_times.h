/* Keeps builds right on both sides. A build goes by times, and the draft shows the person's output wherever it has none
 * of its own. So a source must be newer than any output that was made without it. */
#pragma once

#include "sandbox/tree/draft/drafting.h"

/* Learns of the output that the person has made, from what a listener has heard. */
void build_times_note(struct tree *tree, const struct outside_listener *heard);
/* Under the draft's lock: gives the present time to the draft's sources that are not newer than that output. */
void build_times_renew(struct tree *tree);
/* The same for sources that are about to land, since the person may have built while those waited. */
void build_times_stamp(const struct tree *tree, struct changes *changes);
/* For a step that lands unasked: the same for the sources that it wrote since `began_ns`, unless nobody can have built.
 */
void build_times_stamp_step(struct tree *tree, struct changes *changes, int64_t began_ns);
/* Whether a command's changes bring output or object code. */
bool build_times_has_product(const struct changes *changes);
/* The time of the first source among `saved`, the real files that were replaced while a command ran; or INT64_MAX. */
int64_t build_times_first_save(struct tree *tree, const struct strings *saved, int64_t began_ns);
/* Makes the command's output and object code older than that. */
void build_times_precede(struct changes *changes, int64_t saved_ns);
/* Output that lands from the draft may have been made from source that stays behind. If any does, the output gets a
 * time so old that the next build makes it again. */
void build_times_age_output(const struct tree *tree, struct changes *changes);
/* Gives each of the draft's sources the present time in `copy`, the open folder of a job's mirror. */
void build_times_renew_in(const struct tree *tree, int copy);
