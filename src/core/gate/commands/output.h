/* A command's output on its way to the clients and the model, in flat memory however much there is. */
#pragma once

#include "core/base/excerpt.h"
#include "core/gate/state.h"

/* Set the first three and `for_model.cap`, and zero the rest. */
struct command_output {
    struct run *run;
    int64_t action;
    bool whole; /* the client gets every byte, as `exec` must */
    /* Optional, for a program that lasts: gets all of the masked output, and the journal only its beginning. */
    void (*copy)(void *context, struct view bytes);
    void *context;
    struct excerpt for_model;
    struct buf held[2]; /* of each stream, an end that may be the beginning of a secret */
    struct buf latest;  /* held back until the timer: the end of what came since the last event */
    int latest_stream;
    uint64_t skipped;
    struct watch *timer;
};

void output_add(struct command_output *output, int stream, struct view bytes);
/* Sends what was held back, once the command has ended. */
void output_end(struct command_output *output);
void output_free(struct command_output *output);
