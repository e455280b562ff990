/* All that the screen knows of a run: a pure function of its events. A zeroed scene is valid, and owns what it holds.
 */
#pragma once

#include "ui/view/shown_draft.h"
#include "ui/view/story.h"

struct request {
    cJSON *json; /* the `approval_request` */
    int64_t id;
    bool resting; /* it is a draft's, and no work waits for its answer */
    bool whole;   /* it rests, and lands just what the scene's draft shows, which then stands for `changes` */
    struct changeset changes;
};

struct contact {
    char *host; /* with its port */
    int64_t sent;
    int64_t received;
};

struct scene {
    cJSON *run;        /* `run_start`, with later `settings` and the latest branch laid over it */
    cJSON *boundaries; /* the latest `boundary` for each id, in order of first appearance */
    cJSON *servers;    /* the latest `mcp_server` for each name */
    cJSON *violations; /* the latest few, newest last */
    cJSON *result;
    char *audit_head;
    char *error; /* the latest message */
    size_t violation_count;
    int64_t tokens;         /* of this conversation, as is the cost */
    int64_t context_used;   /* by the latest request and its answer; 0 if unknown */
    int64_t context_window; /* 0 if unknown */
    double cost_usd;
    bool cost_unknown; /* for some request */
    bool direct;       /* commands write to the workspace itself */
    bool watched;      /* the screen is a watcher's, which answers for a request as it stands; its owner sets this */
    bool resumable;    /* the conversation has had a turn, and so is stored */
    bool turn_running;
    bool draft_landing; /* it has been approved, and is being written */
    size_t commands_running;
    size_t jobs_running;
    size_t landings;          /* that are under way, an undo among them */
    struct request *requests; /* waiting, oldest first */
    size_t request_count;
    struct contact *contacts;
    size_t contact_count;
    cJSON *past_requests; /* of the earlier run that is being told, those without an answer so far */
    bool past_turn_open;
    struct story story;
    struct contents contents;
    struct shown_draft draft;
    struct changeset landed;      /* in this conversation */
    struct changeset turn_landed; /* since the latest turn began */
};

void scene_free(struct scene *scene);
/* Anything that is not a known event is skipped. */
void scene_apply(struct scene *scene, const cJSON *json, struct view body);
/* Whether there is anything to interrupt. */
bool scene_busy(const struct scene *scene);
/* NULL unless it is waiting. Lent until the next event. */
struct request *scene_request(const struct scene *scene, int64_t id);
