/* What the model is given besides prompts and results: the list of skills, the instruction files below the root, the
 * files that a prompt mentions, and attached input. Each is fetched from the gate, and appended to the link's `news`.
 * Nothing in them is parsed, so they can grant nothing. */
#pragma once

#include "core/base/map.h"
#include "tools/agent/link.h"

/* Zero is valid. */
struct context {
    struct map folders;     /* those that the model has touched */
    struct strings pending; /* those of them that have yet to be looked into, outermost first */
    bool introduced;        /* the model has had the starting folder's files and the list of skills */
};

/* Leaves it zeroed, so that everything is given again: for when the model has lost part of its history. */
void context_forget(struct context *context);
/* Fetches what is due, and unless `prompt` is NULL, what that mentions. `input` is attached to the prompt. */
void context_add_news(struct context *context, struct link *link, const char *prompt, struct view input);
