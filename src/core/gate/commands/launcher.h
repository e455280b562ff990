/* The gate's end of holdfast-launcher, the process that starts sandboxes, and what is known of the sandbox here. */
#pragma once

#include "core/gate/run.h"
#include "core/gate/worker.h"
#include "core/proto/launch.h"

struct dial;

/* Gives away a connected socket, unless `failure` is set. */
typedef void dial_done(void *context, int fd, const struct error *failure);

/* For start-up. It gives the folder to start every worker from, which holds private copies if the model could change
 * the installed ones. The caller frees `*helpers`. The launcher itself starts when it is first needed. */
MUST_USE bool launcher_open(struct run *run, char **helpers, struct error *err);
/* Waits until no sandboxed process is left. No handler is called. */
void launcher_close(struct run *run);
/* Starts a new launcher if the last one has died. Ask for it with each order, and do not keep it. */
NEVER_NULL struct worker *launcher_worker(struct run *run);
/* Makes a program's pipes. Its ends go with the next order, and `ours` gets the others, which do not block. The
 * launcher only passes them on, so no output goes through that process. */
MUST_USE bool launcher_send_pipes(struct run *run, int ours[3], bool with_input, struct error *err);

/* The kind that the platform and the user's config choose. The reduced one is never a fallback. */
NEVER_NULL const struct sandbox_kind *launcher_kind(const struct run *run);
/* Takes the tier from the launcher's reply to `probe`. */
void tier_note_probe(struct run *run, const cJSON *reply);
/* What the probes found; outside a run, the most that the platform and the config leave possible. */
enum sandbox_tier tier_of(const struct run *run);
/* No command runs unless this passes. */
MUST_USE bool tier_check(const struct run *run, struct error *err);
/* Warns the person, once in a run, that commands write directly. */
void tier_warn_of_direct(struct run *run);

/* Connects to the port of the commands' loopback that `permit` publishes. `done` comes from the loop. */
NEVER_NULL struct dial *launcher_dial(struct run *run, const struct permit *permit, dial_done *done, void *context);
/* Before `done`, which is then not called. */
void launcher_cancel_dial(struct dial *dial);
