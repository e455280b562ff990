/* The probe of the audit log: the real writer makes a scratch chain, which the real verifier must accept as it is and
 * refuse once it has been edited, cut or recomputed. */
#pragma once

#include "core/gate/state.h"

/* Calls `done` before it returns. */
void audit_probe(const struct run *run, probes_done *done, void *context);
