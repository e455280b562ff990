/* Makes room in the model's context. A compaction is one appended ENTRY_SUMMARY, so replaying the history repeats it,
 * and rewinding past it takes it back. */
#pragma once

#include "tools/agent/state.h"

enum compaction_reason { COMPACTION_FULL, COMPACTION_OVERFLOW, COMPACTION_ASKED };

struct compaction {
    enum compaction_reason reason;
    const char *focus; /* what the person wants kept; may be NULL */
    bool trim;         /* do not ask the model */
    bool in_turn;      /* the latest request is still being worked on */
};

/* Whether the next request would come close to `context_window`. */
bool compaction_is_due(const struct agent *agent);
/* False if the window holds nothing but a request, which is never cut. */
bool compaction_is_possible(const struct history *history);
/* Fills `summary` for the caller to record, and reports the event. Where the model gives no summary, or the request for
 * one overflows, it trims. Any other fault is returned. */
MUST_USE bool compaction_run(struct entry *summary, struct agent *agent, struct compaction how, struct error *err);
