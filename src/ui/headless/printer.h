/* Events to the bytes that `run` and `exec` print. It does no I/O: the caller writes and empties `out` and `err`. */
#pragma once

#include "core/base/excerpt.h"
#include "core/proto/message.h"
#include "core/proto/options.h"

/* Appends what a request about an MCP server's pin asks the person to approve. */
typedef void pin_writer(struct buf *out, const cJSON *request);

/* Set the first three members, and zero the rest. */
struct printer {
    pin_writer *write_pin; /* may be NULL */
    enum output output;
    enum command command;
    struct buf out;   /* for standard output */
    struct buf err;   /* for standard error */
    bool ended;       /* `result` has come */
    bool reader_left; /* set by the caller: the run stops because of that, which needs no message */

    bool lands_output;        /* the mode is auto */
    bool stepped;             /* a command has changed something */
    struct excerpt narration; /* text: the model's words that may yet turn out to be the answer */
    struct buf complaint;     /* the last one, as several events can carry the same */
    struct buf partial[2];    /* stream-json: a character that stdout's or stderr's last piece cut in two */
};

#define AUTO_PRINTER CLEANUP(printer_free)

void printer_free(struct printer *printer);
/* Ignores an internal event, and any other message but a `model_list`. */
void printer_add(struct printer *printer, const struct message *message);
/* If the gate went away without a `result`, prints one that says so. */
void printer_finish(struct printer *printer);
