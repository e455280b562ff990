/* The gate's one poll loop: descriptors, timers, signals and children. With nothing due it makes no wake-ups.
 * A callback may add or cancel anything, itself included. There is one loop in a process. */
#pragma once

#include "core/base/error.h"

#include <poll.h>
#include <sys/types.h>

struct loop;
/* One registration. A timer's and a child's end by themselves just before their callback: drop the handle there. */
struct watch;

/* `detail` is poll's revents, the signal's number, the child's wait status, or 0 for a timer. */
typedef void loop_callback(void *context, int detail);

MUST_USE bool loop_open(struct loop **loop, struct error *err);
void loop_close(struct loop *loop);
/* Waits until something is due, and calls what is. */
void loop_turn(struct loop *loop);

/* `events` is POLLIN, POLLOUT, both, or 0 to pause. The descriptor stays the caller's. */
struct watch *loop_descriptor(struct loop *loop, int fd, int events, loop_callback *callback, void *context);
struct watch *loop_timer(struct loop *loop, int64_t delay_ms, loop_callback *callback, void *context);
struct watch *loop_signal(struct loop *loop, int number, loop_callback *callback, void *context);
/* Reaps `pid` when it ends. With a NULL callback it only reaps. */
struct watch *loop_child(struct loop *loop, pid_t pid, loop_callback *callback, void *context);

/* Pauses, or resumes, every descriptor that is registered now. Later ones, timers, signals and children go on.
 * Holds may be nested. */
void loop_hold(struct loop *loop, bool held);
void watch_set_events(struct watch *watch, int events);
/* Sets `*watch` to NULL, and takes NULL. A child is still reaped. */
void watch_cancel(struct watch **watch);
/* The contexts of the watches that have this callback, from 0 until this gives NULL. */
void *loop_find_context(const struct loop *loop, loop_callback *callback, size_t index);
