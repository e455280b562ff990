/* The conversation's entries, in order, within a cap on their number and size. A zeroed story is valid. */
#pragma once

#include "core/proto/event.h"
#include "ui/view/changeset.h"
#include "ui/view/entry.h"

struct story {
    struct entry *entries;
    size_t count;
    size_t forgotten;        /* old entries let go; an entry's lasting number is this plus its index */
    size_t run_start;        /* the number of the first entry of the run that is being told */
    size_t reply_start;      /* the number of the first entry since the last model request */
    int64_t explained_call;  /* the latest call whose failure already has a receipt */
    bool command_told;       /* the call under way ran a command, whose entry says how it ended */
    size_t call_start;       /* the number of the first entry since the latest call */
    size_t changes_in_a_row; /* events of the same kind, with no other receipt between */
    size_t changes_untold;
    bool untold_drafted;
    cJSON *plan; /* the steps of the latest plan, while it is unfinished */
    char *tool;  /* of the latest call */
};

/* An event, with what the scene knows of it. */
struct occurrence {
    enum event_kind kind;
    const cJSON *json;
    struct view body;
    const cJSON *request; /* for `approval`: the request that it answers, or NULL */
    const struct contents *contents;
    bool resting; /* for a request and its answer: no work waits for it */
    bool watched; /* the run was started elsewhere */
};

void story_free(struct story *story);
/* Each lends a new last entry, until the next is added. */
NEVER_NULL struct entry *story_add(struct story *story, enum entry_kind kind);
NEVER_NULL struct entry *story_add_receipt(struct story *story, enum tone tone, const char *mark, const char *verb);
/* NULL if there is none. */
struct entry *story_last(const struct story *story);
/* The lasting number that the next entry will get. */
size_t story_end(const struct story *story);
/* Where the entries from that lasting number on begin in `entries`. */
size_t story_index(const struct story *story, size_t number);
/* Lets the oldest entries go, if together they take too much memory. */
void story_forget_excess(struct story *story);
void story_clear(struct story *story);
