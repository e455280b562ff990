/* Mounts that the helper makes before bwrap starts. They attach by descriptor, so no link can lead one astray, and a
 * thousand cost a tenth of what they would as arguments to bwrap. */
#pragma once

#include "sandbox/plan/plan.h"

enum mount_rights { MOUNT_READ, MOUNT_WRITE, MOUNT_DEVICE };

/* Like open, but fails with ELOOP where it would follow a link. */
int mounts_open_exactly(const char *path, int flags);
/* Moves to a new mount namespace. No later mount passes between it and the host's, either way. */
MUST_USE bool mounts_detach(struct error *err);
/* Whether the kernel has the calls that mounts_apply_masks needs (Linux 5.12). */
bool mounts_supported(void);
/* Shows `source`, with the mounts below it, at `target`. No right is ever added. Sets errno. */
MUST_USE bool mounts_bind(int source, int target, enum mount_rights rights);
/* Puts every mask of the plan in place, or fails. */
MUST_USE bool mounts_apply_masks(const struct plan *plan, struct error *err);
