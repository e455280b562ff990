/* Instruction files below the root, and the record of every one that the model is given. They reach it as `news`, at
 * the end of the history. Nothing in them is parsed, so they can grant nothing. */
#pragma once

#include "core/base/json.h"
#include "core/base/map.h"
#include "core/proto/change.h"

struct agent;
struct run;

/* Zero is valid. */
struct instructions {
    struct map folders;     /* those that have been touched */
    struct strings pending; /* those of them that have yet to be looked into, outermost first */
    bool introduced;        /* the model has had the starting folder's files and the list of skills */
    cJSON *skills;          /* by name: `folder`, and `own` if it is the user's */
    struct buf input;       /* standard input that waits for its turn; see input.h */
};

/* Leaves it zeroed, so that everything is given again: for when the model has lost part of its history. */
void instructions_forget(struct instructions *instructions);
/* The model has read, listed or changed this place. */
void instructions_touch(struct run *run, const struct place *place);
/* Appends to the message's `news` the instructions that are due, and unless `prompt` is NULL, what it mentions
 * and the input that is attached to it. */
void instructions_add_news(struct agent *agent, cJSON *message, const char *prompt);
/* Records that the model is about to be given `text`. After a failure it must not be. */
MUST_USE bool instructions_announce(struct run *run, const char *kind, const char *path, struct view text,
                                    struct error *err);
