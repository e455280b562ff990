/* Talks to holdfast-launcher, the process that starts sandboxes, and remembers the tier: how much the sandbox can do on
 * this machine. */
#pragma once

#include "core/gate/run.h"
#include "core/gate/worker.h"
#include "core/proto/launch.h"

struct dial;

/* The callback gets a connected socket and must close it, unless `failure` is set. */
typedef void dial_done(void *context, int fd, const struct error *failure);

/* For start-up. It gives the folder to start every worker from, which holds private copies if the model could change
 * the installed ones. The caller frees `*helpers`. The launcher itself starts when it is first needed. */
MUST_USE bool launcher_open(struct run *run, char **helpers, struct error *err);
/* Waits until no sandboxed process is left, and kills a launcher that takes too long. No handler is called. */
void launcher_close(struct run *run);
/* Starts a new launcher if the last one has died. Ask for it with each order, and do not keep it. */
NEVER_NULL struct worker *launcher_worker(struct run *run);
/* Makes a program's pipes. The program's ends are sent with the next order. `ours` gets the gate's ends, which do not
 * block. The launcher only passes the pipes on, so no output goes through that process. */
MUST_USE bool launcher_send_pipes(struct run *run, int ours[3], bool with_input, struct error *err);

/* The kind of sandbox that the platform and the user's config choose. The reduced kind is never used as a fallback. */
NEVER_NULL const struct sandbox_kind *launcher_kind(const struct run *run);
/* Takes the tier from the launcher's reply to `probe`. */
void tier_note_probe(struct run *run, const cJSON *reply);
/* The tier that the probes found. Outside a run, the best that the platform and the config allow. */
enum sandbox_tier tier_of(const struct run *run);
/* False once it is known that commands would write directly. No draft is begun then. */
bool drafts_are_used(const struct run *run);
/* No command runs unless this passes. */
MUST_USE bool tier_check(const struct run *run, struct error *err);
/* Whether commands would write directly, though neither the config nor the person has chosen that. */
bool tier_is_unchosen(const struct run *run);
/* Says in a command's approval request that the answer also chooses direct mode. */
void tier_describe_choice(const struct run *run, cJSON *request);
/* For a command that was allowed to write directly. The choice then holds for the run, and the person is warned once.
 */
void tier_enter_direct(struct run *run);

/* Connects to the port of the commands' loopback that `permit` publishes. `done` comes from the loop. */
NEVER_NULL struct dial *launcher_dial(struct run *run, const struct permit *permit, dial_done *done, void *context);
/* Cancels a connection whose `done` has not been called. */
void launcher_cancel_dial(struct dial *dial);
