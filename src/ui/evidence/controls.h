/* The map from OWASP, NIST 800-53 and ISO 42001 controls to what a pack holds. "Backed" means that its runs hold
 * evidence that bears on the control, never that the control is met. */
#pragma once

#include "ui/evidence/authority.h"
#include "ui/evidence/conditions.h"

/* What examining a pack found. Pointers are lent. */
struct control_facts {
    struct authority_counts counts; /* summed over the runs */
    struct conditions conditions;   /* likewise */
    int64_t runs;
    int64_t closed_runs;
    int64_t model_runs;    /* those with a turn */
    int64_t budgeted_runs; /* of those, under a budget that applied to them */
    int64_t runs_of_other_versions;
    const cJSON *trust;
    const cJSON *program;
    const struct policy *policy; /* the trust report's */
};

/* Whether `policy` has a budget that limits a run. Some limit only a headless one. */
bool controls_find_budget(const struct policy *policy, bool headless);
/* A new list of {framework, id, title, status, evidence?}. */
NEVER_NULL cJSON *controls_map(const struct control_facts *facts);
/* ERROR_CHECK if `claimed` calls a control backed that nothing backs. A pack of `revision` 1 may rest a claim on the
 * probes and the policy at export; `*overclaimed` counts such claims. */
MUST_USE bool controls_check(const cJSON *claimed, const struct control_facts *facts, int64_t revision,
                             int64_t *overclaimed, struct error *err);
