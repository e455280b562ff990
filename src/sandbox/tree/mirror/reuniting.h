/* A mirror keeps no bases, so it merges nothing. But git has the base of a file that either side committed while the
 * job ran. The commits will be merged, and so must the file be, or it would undo one of them. Both functions take NULL
 * for `mirror` and `git`. */
#pragma once

#include "core/proto/change.h"

struct mirror;
struct repository_work;
struct task;

/* A job's files follow others' commits and its HEAD does not, so `git reset --hard` or `git stash` takes those for
 * edits and wipes them. This merges them in again, or puts the job's version beside the file if git has no base for
 * that. It comes before repository_harvest. */
void reuniting_restore(struct changes *changes, const struct mirror *mirror, struct repository_work *git,
                       struct task *task);
/* After it: where the job committed a file and a merge is clean, turns the change that puts its version beside that
 * file into one of the file. `task` is told of those, and of the versions that stay beside. */
void reuniting_merge(struct changes *changes, const struct mirror *mirror, struct repository_work *git,
                     struct task *task);
