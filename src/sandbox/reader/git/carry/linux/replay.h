/* Three-way merges of entries, and with them the replay of commits on another base. No rename is detected, and no merge
 * driver is run. */
#pragma once

#include "sandbox/reader/git/carry/linux/job.h"

/* The entries are values of a side's index. `*merged` is new, or NULL if they conflict. */
MUST_USE bool replay_merge(char **merged, struct carry *carry, const char *base, const char *ours, const char *theirs);
/* Appends the lines for `update-index -z --index-info` that give a path this value. */
void replay_add_entry(struct buf *lines, const char *path, const char *old_value, const char *value);
/* Makes anew on `onto` the commits that lead from `base` to `tip`. `*replayed` is the new tip, or NULL if they
 * conflict, do not lead from there, or are not the draft's own. Authors and times stay, so the same call gives the same
 * id. */
MUST_USE bool replay_commits(char **replayed, struct carry *carry, const char *base, const char *tip, const char *onto);
/* False also if that cannot be told. */
bool replay_descends(struct carry *carry, const char *commit, const char *ancestor);
