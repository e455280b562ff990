/* Listing an endpoint's models, switching to one, and learning its limits and price. The list is hostile bytes, so
 * holdfast-catalog reads it and asks for each page. Each page is an action, judged and recorded like a model request.
 */
#pragma once

#include "core/gate/run.h"

/* At the start: asks for the list if the run needs it, or if there is a screen, where nothing waits for it. If no model
 * is named, or a price is needed and unknown, the run ends once the list is there. */
void models_start(struct run *run);
/* A model request of this size is leaving. A run that has not asked for the list does so once it needs to know the
 * context window, and does not wait for it. */
void models_note_request(struct run *run, size_t bytes);
/* The ops `models` and `setup`: a switch if they name a model, and otherwise a list. */
void models_serve(struct run *run, const cJSON *op);
void models_close(struct run *run);
