/* What the tree worker knows of each sandboxed program: the workspace as it was scanned before the launch. From that
 * come the program's masks, its inspections, and what it changed. All scans share one listing of the workspace. */
#pragma once

#include "sandbox/plan/setup.h"
#include "sandbox/tree/masks/overlay.h"

struct mirror;
struct scans;

/* All are lent. Without a `workspace`, no file counts as tracked by git. */
NEVER_NULL struct scans *scans_new(struct workspace *workspace, const struct layout *layout,
                                   const struct path_rules *rules);
/* Removes every layer too. Takes NULL. */
void scans_free(struct scans *scans);

/* The draft that a command's overlay lies on. */
struct underlay {
    const char *layer;                /* its path; NULL if the draft is empty */
    const struct root *view;          /* the work tree through it */
    const struct strings *unreadable; /* the names in it that need a mask, sorted */
    int64_t serial;
    int hold;          /* what drafting_hold gave, which the scan takes; or 0 */
    struct tree *tree; /* whose draft has git directories of its own; NULL if there is no draft */
};

/* Scans for the launch that the action `number` makes, and appends the steps that the launcher adds to its plan. */
MUST_USE bool scans_begin(struct scans *scans, int64_t number, const struct launch *launch, const char *scratch,
                          const struct underlay *underlay, struct buf *steps, struct error *err);
/* For a job that has just been scanned: adds to its `steps` the ones for its mirror, which is lent. The job
 * lets go of the draft, whose layer may then change under it. */
MUST_USE bool scans_add_mirror(struct scans *scans, int64_t number, struct mirror *mirror, struct buf *steps,
                               struct error *err);
/* Makes a scan that takes the overlay of a job which another run has left. scans_renew completes it. */
void scans_adopt(struct scans *scans, int64_t number, struct overlay *overlay);
/* Its layers stay on the disk when the scan is released. */
void scans_keep_layers(struct scans *scans, int64_t number);
/* Makes it as if the job had begun just now, on the draft of that serial. */
MUST_USE bool scans_renew(struct scans *scans, int64_t number, int64_t serial, struct error *err);
/* Forgets a scan. Its layers stay until scans_remove_layers. */
void scans_release(struct scans *scans, int64_t number);
void scans_remove_layers(struct scans *scans);

/* Brings the listing up to date for scans_inspect. If that fails, every program counts as exposed. */
void scans_look(struct scans *scans);
/* By the listing as scans_look or scans_begin left it: a protected path that has appeared or been replaced, and so has
 * no mask; or NULL. The caller frees it. A mirror reports what has gone stale. */
char *scans_inspect(const struct scans *scans, int64_t number);

/* The overlay of a command that has ended, lent until the next call of a function here. NULL if it has none. */
const struct overlay *scans_overlay(struct scans *scans, int64_t number);
/* After its harvest, since the overlay is then no longer lent: appends the real files that were created or replaced
 * while the command ran. It may have gone on seeing the old ones. */
void scans_list_replaced(struct strings *names, struct scans *scans, int64_t number);
/* Appends what has changed where a program could write directly, without content or digests. */
MUST_USE bool scans_changes(struct scans *scans, int64_t number, struct changes *changes, struct error *err);
/* Appends the absolute path of each file and folder that would be masked for a command now. */
MUST_USE bool scans_masked(struct scans *scans, const struct underlay *underlay, struct strings *paths,
                           struct error *err);
