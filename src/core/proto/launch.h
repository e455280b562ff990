/* What the gate, the launcher and the tree worker say to each other about a sandboxed program. There is no way to run a
 * program unconfined: where confinement fails, the program does not start. */
#pragma once

#include "core/base/json.h"
#include "core/proto/names.h"

/* What is known of a kind of sandbox before one has been tried. */
struct sandbox_kind {
    const char *mechanism; /* in a few words */
    const char *lacks; /* NULL unless this is the reduced tier, whose boundaries show as `reduced` with these words */
    enum sandbox_tier best_tier;
    bool loopback; /* it has a network of its own, which the proxy, published ports and stdio servers need */
};

/* Why commands write directly, where the person has asked for that. */
#define SANDBOX_TIER_CHOSEN "\"sandbox\" in your config.json chooses that"

/* This platform's kind. The reduced one is given only if it is asked for, and if the platform has one. */
NEVER_NULL const struct sandbox_kind *sandbox_kind_of(bool reduced);

enum access {
    ACCESS_READ_ONLY,
    ACCESS_DIRECT,  /* writable, but for sealed and guarded paths and git directories */
    ACCESS_OVERLAY, /* all but masked paths are writable, and no write reaches the workspace */
};

enum outcome { OUTCOME_NOT_RUN, OUTCOME_EXITED, OUTCOME_TIMED_OUT, OUTCOME_STOPPED };
enum { LAUNCH_MAX_HOST_PORTS = 64 };

extern const char *const access_names[];
extern const char *const outcome_names[];

/* Appends one field that holds a list, which may be NULL. Names and values need not be UTF-8. */
void launch_add_list(struct buf *body, const struct strings *list);
