/* Takes back a stored conversation, entry by entry, and mends one that a dead run left in the middle of a turn. */
#pragma once

#include "tools/agent/state.h"

/* Drops the conversation, with its tool list and what was read. */
void recall_forget(struct agent *agent);
/* Applies the body of a `history` event. One that it cannot read ends the run. */
void recall_entry(struct agent *agent, struct view body);
/* Takes the tool list from the system entry, which stores it. */
void recall_tools(struct agent *agent);
/* Fills in the next entry that an unfinished turn lacks: a result for each open call, then an answer. False if none. */
bool recall_next_missing(struct entry *entry, const struct history *history);
