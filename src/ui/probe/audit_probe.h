/* The probe of the audit log: the real writer makes a scratch chain, which the real verifier must accept as it is and
 * refuse once it has been edited, cut or recomputed. */
#pragma once

#include "core/base/json.h"

/* Writes its logs in `folder`. */
void audit_probe(cJSON *findings, const char *folder);
