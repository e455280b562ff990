/* Turns what the tree worker reports beside a set of changes into events. It can cause no others. */
#pragma once

#include "core/gate/changes/landing.h"

/* False if the report is malformed, or of no such kind. */
MUST_USE bool reports_take(struct landing *landing, const struct message *report);
/* For a file whose new content has a secret's mask. A file tool's gets the values back, in `content`. A command's must
 * not lose one. */
MUST_USE bool reports_unmask(struct buf *content, const struct landing *landing, const struct message *report,
                             struct error *err);
/* Tells the screen that the wait for another instance is over, if it knew of one. */
void reports_end_wait(struct landing *landing);
/* From now on, each file's content is sent to the clients anew. This also frees what the draft holds of that. */
void reports_forget_content(struct run *run);
