/* What holdfast-tree may touch. It writes only in the workspace and in the state folders that hold the workspace's
 * content. Outside those it reads the person's git settings and skills, and sees no more than names. */
#pragma once

#include "sandbox/tree/state.h"

/* The first step, while the workspace is unknown: no network, no debugger, and no signal to the gate. */
MUST_USE bool confinement_begin(struct error *err);
/* The second step, once the worker is configured. */
MUST_USE bool confinement_narrow(const struct tree *tree, struct error *err);

/* A file is granted as it was at the start, so one that the person has since created or replaced is out of reach. If
 * there is one, the query `check_settings` asks the gate for a new worker ahead of its reply. */
extern const struct service_entry confinement_orders[];
