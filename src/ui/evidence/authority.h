/* Whether a run's records justify what it did: each effect has an earlier allowing decision or an approval of that very
 * action, and each verdict on a path, host or tool follows from the run's policy. It asks the policy module directly,
 * and shares nothing with the gate that made the records. */
#pragma once

#include "core/base/map.h"
#include "core/decide/policy/policy.h"

struct authority_counts {
    int64_t effects;   /* traced to a decision or an approval */
    int64_t verdicts;  /* on one path, host or tool, reached again from the policy */
    int64_t approvals; /* by a person */
    int64_t pinned;    /* MCP calls that name the hash of their definition */
    int64_t direct;    /* changes traced to an allowed command, but not judged one by one */
    int64_t recovered; /* changes whose decision is in the log of a run that died */
};

/* Set `policy`, which is lent, and zero the rest. */
struct authority {
    const struct policy *policy;
    int64_t revision;   /* of the log */
    struct map actions; /* by number */
    struct map calls;   /* by number */
    struct authority_counts counts;
};

void authority_free(struct authority *authority);
/* Takes each record in order. One that nothing justifies is ERROR_CHECK. */
MUST_USE bool authority_add(struct authority *authority, const cJSON *record, struct error *err);
