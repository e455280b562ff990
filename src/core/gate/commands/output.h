/* Carries a command's output from its pipes to the clients and the model. Memory use is bounded, however much there
 * is. */
#pragma once

#include "core/base/excerpt.h"
#include "core/gate/run.h"

struct output_stream {
    struct command_output *output;
    int fd;
    struct watch *watch; /* NULL unless the pipe is open */
    struct buf held;     /* the last bytes read, if they may be the beginning of a secret */
};

/* Set the first three members and `for_model.cap`, and zero the rest. */
struct command_output {
    struct run *run;
    int64_t action;
    bool whole; /* the client gets every byte, as `exec` must, so a slow client slows the command */
    /* Optional, for a long-lived program. It gets all of the masked output, and the journal then gets only the
     * beginning. */
    void (*copy)(void *context, struct view bytes);
    void *context;
    struct excerpt for_model;
    struct output_stream streams[2];
    struct buf latest; /* held back until the timer: the end of what came since the last event */
    bool latest_is_errors;
    uint64_t skipped;
    struct watch *timer;
};

/* Takes the pipes of the output and the errors. */
void output_open(struct command_output *output, const int pipes[2]);
/* Reading pauses by itself for a slow client. */
void output_pause(struct command_output *output, bool paused);
/* Once the command has ended: reads what is left, closes the pipes, and sends what was held back. */
void output_end(struct command_output *output);
void output_free(struct command_output *output);
