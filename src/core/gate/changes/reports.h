/* Turns what the tree worker reports beside a set of changes into events. It can cause no others. */
#pragma once

#include "core/gate/changes/landing.h"

/* False if the report is malformed, or of no such kind. */
MUST_USE bool reports_take(struct landing *landing, const struct message *report);
/* Tells the screen whether the landing waits for another instance, since it offers to interrupt only what it knows of.
 */
void reports_show_wait(struct landing *landing, bool waiting);
