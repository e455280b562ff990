/* The gate's state for one agent process: its channel, its turn, its tool call and its open request. Every byte that
 * reaches an agent passes through agent_deliver. */
#pragma once

#include "core/gate/run.h"
#include "core/os/child.h"

struct agent;
/* What an agent has asked for and not yet been answered. It has at most one at a time. */
struct request;

struct turn {
    int64_t number;
    int64_t step; /* the undo step that its changes belong to */
    bool running;
    const char *stopped;      /* the stop reason, once the gate has cut the turn short */
    struct error limit;       /* why, if that reason is "limit" */
    int64_t model_requests;   /* those that the endpoint accepted */
    char *prompt;             /* what the person last typed in it, whose mentions the agent may ask for; or NULL */
    struct buf input;         /* standard input that is attached to the next prompt, masked */
    struct order *head_query; /* asks for the branch before a turn starts */
    const cJSON *news;        /* that query's reply, while it is being acted on */
    struct strings queue;     /* prompts that wait for the next step, or else the next turn */
    int holds;                /* how many things must end before the next turn may start */
    bool outdated;            /* the agent must be configured anew before that turn */
    cJSON *turns; /* the turns that a rewind can reach, newest first, each with `turn`, `step`, `label` and `text` */
    cJSON *past;  /* what the tree worker needs to know of the conversation for undo */
};

/* The conversation that the agent is in. conversation.h keeps it. */
struct conversation {
    char *id;
    int64_t part;   /* of this run's journal */
    char *locked;   /* the id of the conversation that `lock` is on, or NULL */
    int lock;       /* a copy of the records worker's descriptor, so that its death unlocks nothing */
    bool committed; /* a switch of conversation has gone so far that its failure ends the run */
};

/* The tool call that is under way. The model chooses its name, so the name only restricts which requests the agent may
 * make, and permits nothing. */
struct call {
    int64_t number; /* 0 outside a call */
    char tool[ORIGIN_MAX_TOOL + 1];
    unsigned rights; /* which requests belong to it; none if the call was refused, or the tool is unknown */
};

struct agent_handlers {
    /* Looks the message up in the channel's table. False means that the agent broke the protocol. */
    bool (*serve)(struct agent *agent, struct message *message, struct error *err);
    void (*ready)(struct agent *agent); /* it has confined itself */
    void (*drained)(struct run *run);   /* all that was sent to it has left */
};

/* What is being delivered, and so how secrets are masked in it. */
enum content {
    CONTENT_OWN,    /* the settings, the person's own words or the agent's own history: nothing is masked */
    CONTENT_TEXT,   /* anything from outside: the body and every string of the message are masked */
    CONTENT_JSON,   /* the same with a body of validated JSON, however its strings are escaped */
    CONTENT_STREAM, /* the same with a body that continues the last one, so a secret may span the two */
};

/* Adds an agent to the run, and takes over the child's socket. */
NEVER_NULL struct agent *agent_open(struct run *run, const struct child *child, const struct agent_handlers *handlers);
/* Closes its channel, so that it hears nothing more. */
void agent_hang_up(struct agent *agent);
/* Ends every agent's process, and frees them. */
void agents_close(struct run *run);
/* The agent that a client's op names in `agent`, or else the first. NULL if the run has no such agent. */
struct agent *agents_find(const struct run *run, const cJSON *op);
/* Whether any of them is in a turn. */
bool agents_are_busy(const struct run *run);
/* Resumes the streams that were paused until an agent or the client caught up. */
void agents_resume_streams(struct run *run);

struct agent *agent_next(const struct agent *agent);
struct run *agent_run(const struct agent *agent);
int64_t agent_number(const struct agent *agent);
bool agent_is_ready(const struct agent *agent);
struct turn *agent_turn(struct agent *agent);
struct call *agent_call(struct agent *agent);
struct conversation *agent_conversation(struct agent *agent);
/* Its request, or NULL. */
struct request *agent_request(const struct agent *agent);
/* The origin of what it asks for now. */
struct origin agent_origin(const struct agent *agent);
/* The bytes that wait to be sent to it, and all that it has been sent. */
size_t agent_backlog(const struct agent *agent);
uint64_t agent_delivered(const struct agent *agent);

/* Sends a message to the agent; nothing else does. It masks secrets, counts the bytes, and takes `message`. */
void agent_deliver(struct agent *agent, cJSON *message, struct view body, enum content content);
/* Tells the model, with its next tool result or prompt, that something is not seen as it really is. */
void agent_warn(struct agent *agent, struct view words);
/* Marks the turn as stopped, tells the agent, and ends a request that is only waiting. `stop_reason` is a constant. */
void agent_interrupt(struct agent *agent, const char *stop_reason);
/* A budget has run out: the turn is stopped, and the agent learns it from the refusal. */
void agent_stop_at_limit(struct agent *agent, const struct error *refusal);

/* Takes the message. NULL if the agent may not ask now. */
struct request *request_begin(struct agent *agent, struct message *message);
struct agent *request_agent(const struct request *request);
struct run *request_run(const struct request *request);
/* The origin for the action that serves the request. */
struct origin request_origin(const struct request *request);
/* Both are lent until the reply. */
const cJSON *request_json(const struct request *request);
struct view request_body(const struct request *request);
/* For a request that waits for something other than an action. On an interrupt, `interrupted` must reply to it. */
void request_on_interrupt(struct request *request, void (*interrupted)(struct request *request, void *context),
                          void *context);
/* Sends a `chunk` with `fields`, which it takes, ahead of any that is streamed. */
void request_send_head(struct request *request, cJSON *fields);
/* Sends `bytes` in chunks. What comes faster than the agent and the client take it waits here, where an interrupt
 * drops it. */
void request_stream(struct request *request, struct view bytes);
/* The bytes of the stream that wait here. */
size_t request_backlog(const struct request *request);
/* Calls `drained` once, when none wait, unless the request has had its reply by then. */
void request_on_drained(struct request *request, void (*drained)(void *context), void *context);
/* Ends the request, once its stream has been sent: with `failure`, unless that is NULL; else with `fields` and `body`.
 * It takes `fields`, which may be NULL. The request must not be used again. */
void request_reply_as(struct request *request, const struct error *failure, cJSON *fields, struct view body,
                      enum content content);
/* request_reply_as with CONTENT_TEXT. */
void request_reply(struct request *request, const struct error *failure, cJSON *fields, struct view body);
void request_refuse(struct request *request, const struct error *failure);
