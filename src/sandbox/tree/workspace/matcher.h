/* The gate's end of a `holdfast-reader match` worker, which runs the model's pattern so that the gate never does.
 * The worker gets open files and no names, so it can neither reach another file nor misname a match.
 * docs/protocol.md describes what passes between them. */
#pragma once

#include "core/base/buf.h"

struct loop;
struct matcher;

struct matcher_handlers {
    /* `line` is "NUMBER:TEXT". It must not free the matcher. */
    void (*found)(void *context, const char *name, struct view line);
    /* After the worker has answered or failed. It may free the matcher. */
    void (*progressed)(void *context, const struct error *failure);
};

struct matcher *matcher_start(struct loop *loop, const char *program, const char *pattern,
                              const struct matcher_handlers *handlers, void *context, struct error *err);
/* Ends the worker. Takes NULL. */
void matcher_free(struct matcher *matcher);

/* False until the worker is confined, and while it has enough to do. */
bool matcher_has_room(const struct matcher *matcher);
/* Only while there is room. Takes ownership of `fd`. Files are sent in batches and answered in order. */
MUST_USE bool matcher_add(struct matcher *matcher, int fd, const char *name, struct error *err);
/* Sends a batch that is not full. */
MUST_USE bool matcher_flush(struct matcher *matcher, struct error *err);
/* Whether every file that was sent has been answered. */
bool matcher_is_idle(const struct matcher *matcher);
/* Files that the worker gave up on. */
size_t matcher_skipped(const struct matcher *matcher);
