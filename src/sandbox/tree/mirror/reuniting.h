/* A mirror keeps no bases, so a file that both sides changed is not merged. But if the job has committed it, git has
 * the base, and the commit will be merged too. The file must then be, or it would undo that commit. */
#pragma once

#include "core/proto/change.h"

struct mirror;
struct repository_work;
struct task;

/* Where a merge is clean, turns the change that puts the job's version beside a file into one of that file. Takes NULL
 * for `mirror` and `git`. */
void reuniting_merge(struct changes *changes, const struct mirror *mirror, struct repository_work *git,
                     struct task *task);
