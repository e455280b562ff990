/* Serves the person's ops on the draft, and offers the draft for landing when the run is idle. The tree worker does the
 * work, and each landing is judged and recorded like any other. */
#pragma once

#include "core/gate/run.h"

/* At start-up, before anything else uses the draft: has what the jobs of dead runs wrote judged, and put in their
 * drafts. It runs the loop meanwhile. */
void review_salvage(struct run *run);
/* Works from now on in the draft of the first agent's conversation, or in that of `exec`. */
void review_enter(struct run *run);
/* The ops `land`, `drop`, `resolve` and `draft_write`. A headless run ends with the op. */
void review_serve(struct run *run, const cJSON *op);
/* The ops that only ask, which are served while work is under way too. */
void review_serve_query(struct run *run, const cJSON *op);
/* Cancels the request that waits for the draft, if there is one. The draft is offered again later. */
void review_withdraw(struct run *run);
/* Call it after each turn of the loop. */
void review_offer_if_due(struct run *run);
/* As run_end, but a headless run that has succeeded first lands what its mode would, or asks its approver. */
void review_end_run(struct run *run, const char *stop_reason, int status, const struct error *failure);
/* Adds `draft` to the `result`, if something waits. It runs the loop while it asks the worker. */
void review_describe(struct run *run, cJSON *result);
