/* Lists an endpoint's models, switches to one, and learns its limits and price. The list is untrusted input, so
 * holdfast-catalog parses it and asks the gate for each page. Each page is an action, judged and recorded like a model
 * request. */
#pragma once

#include "core/gate/run.h"

/* For start-up. Requests the list if the run needs it, or in the background if there is a screen. If no model is named,
 * or a price is needed and unknown, the run ends once the list has arrived. */
void models_start(struct run *run);
/* Notes the size of a model request. Once requests are large enough for the context window to matter, the list is
 * fetched in the background, unless it has been already. */
void models_note_request(struct run *run, size_t bytes);
/* The ops `models` and `setup`: a switch if they name a model, and otherwise a list. */
void models_serve(struct run *run, const cJSON *op);
void models_close(struct run *run);
