/* What undo knows of the earlier parts of a resumed conversation. */
#pragma once

#include "core/gate/state.h"

/* Replaces the turns that a rewind can reach. `past` is the reply to `replay` (docs/protocol.md), or NULL for none. */
void undo_enter_conversation(struct agent *agent, const cJSON *past);

/* Whether the record was made in an earlier part of this conversation. */
bool undo_past_owns(const struct run *run, const struct undo_record *record);
/* The same, and its step is the turn of `step` or began after that. */
bool undo_past_covers(const struct run *run, const struct undo_record *record, int64_t step);
/* False if the earlier parts changed files from `step` on, and the log has lost the first of those changes. */
bool undo_past_is_kept(const struct run *run, const struct undo_log *log, int64_t step);
