/* The conversation's draft as the screen knows it, from `draft` events. A file keeps what the person has seen of it for
 * as long as it stays the same, and what they have left out for as long as the screen lasts. A zeroed draft is
 * valid, and owns what it holds. */
#pragma once

#include "ui/view/marks.h"

/* An outermost ignored file or folder. It lands only if it is picked. */
struct unit {
    cJSON *json;
    bool picked;
};

struct shown_draft {
    char *id;
    int64_t serial;
    struct changeset changes;  /* the source, conflicts first and guarded files next; its summary has what git gets */
    struct changeset replaced; /* the source before a `reset`, until the last batch */
    struct marks marks;        /* of every draft that has been shown */
    struct unit *units;
    size_t unit_count;
    char *paused;
    char *latest;    /* the path that changed last */
    size_t choices;  /* grows whenever the person changes the selection */
    bool renumbered; /* it has changed since a screen that numbers its files last cleared this */
    bool incomplete; /* a further batch follows */
};

void shown_draft_free(struct shown_draft *draft);
/* Empties it for another draft, and keeps the marks. */
void shown_draft_clear(struct shown_draft *draft);
void shown_draft_apply(struct shown_draft *draft, const cJSON *event, const struct contents *contents);
/* Takes from the draft's request what only that knows: the content in commits or the index that differs from the work
 * tree, which stays until the draft changes, and the diffs whose contents had not arrived. */
void shown_draft_complete(struct shown_draft *draft, const cJSON *request, const struct contents *contents);
/* How many files of the work tree it changes. They come first in `changes`. */
size_t shown_draft_files(const struct shown_draft *draft);
/* Whether it holds source or git changes. */
bool shown_draft_has_work(const struct shown_draft *draft);
/* Whether it holds not even ignored output. */
bool shown_draft_is_empty(const struct shown_draft *draft);
