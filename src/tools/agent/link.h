/* The agent's side of its conversation with the gate: one request at a time, and whatever arrives meanwhile. */
#pragma once

#include "core/os/channel.h"
#include "core/proto/event.h"
#include "tools/agent/jobs.h"

struct link {
    struct channel *channel;
    int64_t request;  /* the id of the latest */
    cJSON *settings;  /* the latest `configure`; any wait may replace it */
    bool interrupted; /* since the turn began */
    bool closed;
    int64_t context_window; /* tokens; 0 while the gate does not know it */
    char *mode;             /* as the gate last gave it */
    bool queued;            /* at the last reply, the person had typed a message that waits */
    bool polling;           /* a reply has told of a job that still runs; whoever reads this clears it */
    struct known_job *jobs;
    struct buf news; /* what the gate wants the model to hear with its next message */
    struct strings
        touched;      /* what the model has read, listed or changed, a folder with a slash; its reader clears it */
    struct buf prose; /* pieces of one kind that have not been sent yet */
    enum event_kind prose_kind;
};

typedef void chunk_handler(void *context, const struct message *chunk);

void link_send(struct link *link, const cJSON *json, struct view body);
/* Sends a request under a new id. */
void link_ask(struct link *link, const cJSON *request, struct view body);
/* Pieces that arrive together leave as one event, before the next message or wait. */
void link_show(struct link *link, enum event_kind kind, struct view text);
PRINTF_LIKE(2, 3) void link_warn(struct link *link, const char *format, ...);
PRINTF_LIKE(2, 3) void link_inform(struct link *link, const char *format, ...);
/* Waits for the next `turn`, `rewind`, `recall` or `forget`. False once the gate has gone. */
MUST_USE bool link_await_turn(struct link *link, struct message *turn);
/* Waits for the reply to the request just sent. A refusal comes back as `err`. `on_chunk` may be NULL. */
MUST_USE bool link_await_reply(struct link *link, struct message *reply, chunk_handler *on_chunk, void *context,
                               struct error *err);
/* Both steps, in the shape that tools take. `link` is a struct link. */
MUST_USE bool link_request(void *link, struct message *reply, const cJSON *request, struct view body,
                           struct error *err);
/* False, with ERROR_INTERRUPTED, if the turn must end. */
MUST_USE bool link_may_continue(const struct link *link, struct error *err);
/* The same after a wait, which an interrupt ends at once. */
MUST_USE bool link_pause(struct link *link, int64_t duration_ms, struct error *err);
