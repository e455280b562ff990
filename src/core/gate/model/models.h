/* Choosing a model from what the endpoint serves, and learning its limits and prices. */
#pragma once

#include "core/gate/run.h"

/* At the start: asks for the list if the run needs it, or if there is a screen, where nothing waits for it. If no model
 * is named, or a price is needed and unknown, the run ends once the list is there. */
void models_start(struct run *run);
/* A model request of this size is leaving. A run that has not asked for the list does so once it needs to know the
 * context window, and does not wait for it. */
void models_note_request(struct run *run, size_t bytes);
/* The op `models`: a `model_list`, a switch to its `argument`, or the answer of `holdfast models`. */
void models_serve(struct run *run, const cJSON *op);
/* The op `setup`: a `model_list` if it names no model, else a switch that is saved in the user's config. */
void models_serve_setup(struct run *run, const cJSON *op);
/* Once no action is under way. */
void models_close(struct run *run);
