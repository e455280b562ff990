/* Puts files on the disk without holding up the loop. While a large landing is written out, one fsync can take seconds.
 */
#pragma once

#include "core/base/strings.h"
#include "core/os/loop.h"

/* `failure` is NULL if every file is on the disk. */
typedef void sync_done(void *context, const struct error *failure);

/* Syncs each file or folder in a thread of its own, and takes the list. `done` comes once, from the loop. */
void sync_start(struct loop *loop, struct strings *paths, sync_done *done, void *context);
