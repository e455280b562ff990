/* The map from OWASP, NIST 800-53 and ISO 42001 controls to what a pack holds. "Backed" means that the pack has
 * evidence that bears on the control, never that the control is met. */
#pragma once

#include "core/evidence/authority.h"

/* What examining a pack found. Pointers are lent. */
struct control_facts {
    struct authority_counts counts; /* summed over the runs */
    int64_t runs;
    int64_t closed_runs;
    const cJSON *trust;
    const cJSON *program;
    const struct policy *policy; /* the trust report's */
};

/* A new list of {framework, id, title, status, evidence?}. */
NEVER_NULL cJSON *controls_map(const struct control_facts *facts);
/* ERROR_CHECK if `claimed` calls a control backed that `found`, from controls_map, does not. */
MUST_USE bool controls_check(const cJSON *claimed, const cJSON *found, struct error *err);
