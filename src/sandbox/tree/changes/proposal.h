/* A set of changes that waits in the worker while the gate judges it. It lasts as long as the order that made it, and
 * is named by the number of the gate's action. Nothing alters it once the gate has been told of it. */
#pragma once

#include "core/proto/names.h"
#include "sandbox/tree/undo/undo_drafts.h"
#include "sandbox/tree/undo/undo_forecast.h"
#include "sandbox/tree/undo/undo_lock.h"

enum proposal_kind {
    PROPOSAL_EDIT,
    PROPOSAL_COMMAND,
    PROPOSAL_DRAFT,
    PROPOSAL_RESTORATION,
    PROPOSAL_OBSERVED,
    PROPOSAL_RECOVERY
};

struct proposal {
    struct tree *tree;
    struct proposal *next;
    enum proposal_kind kind;
    struct task *task;
    cJSON *order;
    struct undo_step step; /* it points into `order` */
    enum mode mode;
    struct changes changes; /* for the real tree */
    size_t reported;        /* how many changes the gate has been told of */

    /* A step's part that stays in the draft: see division.h. */
    struct changes drafted;
    struct changes parents; /* the folders that a file tool's new files need there */
    struct buf bases;       /* as fields; see overtaking.h */
    cJSON *drafted_summary;
    struct buf drafted_words;
    bool passes_over; /* it is output that `auto` does not land */
    bool salvaged;    /* it is that of a job which was cut off, so `auto` lands none of it */
    bool recoverable; /* it is a job's, whose layer stays whole until it has landed or been folded */
    int64_t serial;   /* of the draft, when the step began or the selection was made */
    int64_t since_ns; /* when the step began, by the clock that stamps files */

    struct repository_work *git; /* what it does to git's directories, or NULL */
    /* While that lands: `changes`, and after them the changes to git's files. The items are lent. */
    struct changes with_git;
    bool kept_back; /* the step was allowed to land, and went into the draft because something was in the way */

    struct undo_lock lock;

    /* What an undo or a redo takes back, without entries, and sentences about what it leaves as it is. */
    struct undo_record restoration;
    struct undo_drafts in_drafts; /* its part in drafts, which `drafted` describes */
    struct strings caveats;
    /* Unless NULL, called when the gate says `recorded`. */
    void (*recorded)(struct proposal *proposal);
    /* Unless NULL, tells the outcome through `landing` once the changes have landed and are on record. */
    void (*conclude)(struct proposal *proposal);
    /* Unless NULL, called first when it ends. `failure` may be NULL. */
    void (*ending)(struct proposal *proposal, const struct error *failure);
    void *context; /* for these */

    size_t unmasked; /* how many of the changes the gate has checked for masks */
    bool offered;
    bool approved; /* a person has seen the forecast's warning */
    struct survey survey;
    struct undo_forecast forecast;
    struct task *landing;   /* the `land` order, while it is served */
    struct strings remarks; /* sentences about what landed otherwise than the person would expect */
};

/* Takes the order's JSON. When the gate cancels the order, the proposal ends. */
NEVER_NULL struct proposal *proposal_new(struct tree *tree, struct task *task, struct message *order,
                                         enum proposal_kind kind);
/* For a file tool's step: catches the draft up, and notes how things stand. */
MUST_USE bool proposal_begin_step(struct proposal *proposal, struct error *err);
/* Whether it would change nothing, in the real tree or in the draft. */
bool proposal_is_empty(const struct proposal *proposal);
/* Replies to its order, and frees it. `fields` and `failure` may be NULL. */
void proposal_end(struct proposal *proposal, const struct error *failure, cJSON *fields);
/* Has the gate check the masks in its changes, surveys them, and tells the gate. There is at least one change, and each
 * one's `use` is known. */
void proposal_offer(struct proposal *proposal);
/* The one that has been offered for this action and is not being landed, or NULL. */
struct proposal *proposal_find(const struct tree *tree, int64_t action);
