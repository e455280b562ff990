/* Which conversation the run is in: saving it, resuming another, and starting anew. */
#pragma once

#include "ui/records/sessions.h"

struct run;

/* Zero is valid. */
struct resume {
    struct session session; /* closed until the conversation's first turn */
    int64_t part;           /* of this run's journal */
    size_t weight;          /* as resume_replay_check found it */
    cJSON *spans;           /* for each earlier part: `run`, `from` and `to` */
    bool failing;
};

void resume_free(struct resume *resume);
/* Before the logs open: claims what --continue or --resume names, and sets `session_id`. */
MUST_USE bool resume_choose(struct run *run, struct error *err);
/* Once the run has started: replays that conversation, or sends the picker. */
MUST_USE bool resume_start(struct run *run, struct error *err);
/* A turn has begun. The first one's label is the conversation's title. */
void resume_note_turn(struct run *run, const char *label);

/* The ops `resume`, `new` and `export`. */
void resume_serve(struct run *run, const cJSON *op);
void resume_serve_new(struct run *run, const cJSON *op);
void resume_serve_export(struct run *run, const cJSON *op);
