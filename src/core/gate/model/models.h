/* Choosing a model from what the endpoint serves, and learning its limits and prices. */
#pragma once

#include "core/base/json.h"

struct run;

struct models {
    char *provider; /* the first-run choice, which replaces the flags */
    char *base_url;
    int64_t wishes;      /* how many the person has made; the answer to an earlier one is dropped */
    int64_t switches;    /* how often the model has changed */
    int awaited;         /* lists without which no turn may start */
    bool asked;          /* for the list, to learn from it */
    bool agent_outdated; /* something was learnt during a turn */
};

/* At the start: asks for the list if the run needs it, or if there is a screen, where nothing waits for it. If no model
 * is named, or a price is needed and unknown, the run ends once the list is there. */
void models_start(struct run *run);
/* A model request of this size is leaving. A run that has not asked for the list does so once it needs to know the
 * context window, and does not wait for it. */
void models_note_request(struct run *run, size_t bytes);
/* Whether a turn may start. Before one does, it tells the agent what has been learnt. */
bool models_admit_turn(struct run *run);
/* The op `models`: a menu, a switch to its `argument`, or the answer of `holdfast models`. */
void models_serve(struct run *run, const cJSON *op);
/* The op `setup`: a menu if it names no model, else a switch that is saved in the user's config. */
void models_serve_setup(struct run *run, const cJSON *op);
void models_free(struct models *models);
