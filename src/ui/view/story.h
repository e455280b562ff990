/* The conversation: events told in order and in true tenses. A zeroed story is valid. */
#pragma once

#include "core/proto/event.h"
#include "ui/view/changeset.h"
#include "ui/view/entry.h"

struct story {
    struct entry *entries;
    size_t count;
    size_t forgotten;       /* old entries let go; an entry's lasting number is this plus its index */
    size_t run_start;       /* the number of the first entry of the run that is being told */
    size_t reply_start;     /* the number of the first entry since the last model request */
    int64_t explained_call; /* the latest call whose failure already has a receipt */
    bool command_told;      /* the call under way ran a command, whose entry says how it ended */
    size_t call_start;      /* the number of the first entry since the latest call */
    cJSON *plan;            /* the steps of the latest plan, while it is unfinished */
    char *tool;             /* of the latest call */
};

/* An event, with what the scene knows of it. */
struct occurrence {
    enum event_kind kind;
    const cJSON *json;
    struct view body;
    const cJSON *request; /* for `approval`: the request that it answers, or NULL */
    const struct contents *contents;
};

void story_free(struct story *story);
void story_tell(struct story *story, const struct occurrence *event);
/* The events so far came from a run that is over: its commands have ended, and its numbers mean nothing now. */
void story_end_run(struct story *story);
