/* Turns the tree worker's other reports about a landing into events. Only the kinds that reports.c lists are accepted,
 * so the worker cannot forge any other event. */
#pragma once

#include "core/gate/changes/landing.h"

/* False if the report is malformed, or of no such kind. */
MUST_USE bool reports_take(struct landing *landing, const struct message *report);
/* Gives the clients a file's bytes, once, so that they can draw a diff. */
MUST_USE bool reports_take_content(struct run *run, const struct message *report);
