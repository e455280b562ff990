/* Replays a stored conversation: its history to the agent, its usage and latest events to the screen, and its turns to
 * undo. Nothing is performed, audited or journalled again, and no grant, mode or request comes back. */
#pragma once

#include "core/gate/state.h"

/* Reads all of it and changes nothing. `*weight` is about how many bytes its events would take to show. */
MUST_USE bool resume_replay_check(size_t *weight, const struct run *run, const cJSON *index, struct error *err);
/* Drops the turns that a rewind could reach. */
void resume_replay_forget(struct run *run);
/* Replays `gate->resume.session`. */
MUST_USE bool resume_replay(struct run *run, struct error *err);

/* Whether the record was made in an earlier part of this conversation. */
bool resume_replay_owns(const struct run *run, const struct undo_record *record);
/* The same, and its step is the turn of `step` or began after that. */
bool resume_replay_covers(const struct run *run, const struct undo_record *record, int64_t step);
/* False if the earlier parts changed files from `step` on, and the log has lost the first of those changes. */
bool resume_replay_is_kept(const struct run *run, const struct undo_log *log, int64_t step);
