/* A plan's overlays. Each is mounted on its own layer's folder, from where bwrap binds it, so that nothing else which
 * bwrap takes from the host is reached through one. */
#pragma once

#include "sandbox/plan/plan.h"

/* Needs the holder's namespaces to have been `joined`. Under PLAN_OVERLAY_TRIAL it does not fail, but says why it would
 * have on DESCRIPTOR_ERRORS. */
MUST_USE bool overlays_mount(const struct plan *plan, bool joined, struct error *err);
/* Where a path of the sandbox is before bwrap starts. The caller frees it. */
NEVER_NULL char *overlays_locate(const struct plan *plan, const char *path);
