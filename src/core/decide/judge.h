/* Decides whether one effect is allowed, needs approval, or is denied. The policy is consulted first, then the
 * permission mode, then the grants. This is a pure function of the facts and the effect, so the evidence verifier can
 * repeat it. */
#pragma once

#include "core/decide/grants.h"
#include "core/decide/origin.h"
#include "core/decide/policy/paths.h"
#include "core/proto/workspace.h"

/* All that the judge may know besides the effect. Everything in it is lent. */
struct facts {
    const struct policy *policy;
    const struct path_rules *rules;
    const struct layout *layout;
    const struct grants *grants;
    enum mode mode;
    enum sandbox_tier tier;
    struct model_site endpoint; /* its `url` is NULL until a model is chosen */
    bool pins_granted;          /* the person gave --yes to `mcp approve` */
    struct ruling unrecorded;   /* has a layer while a required audit sink is failing; all is then denied */
};

/* The zero value denies. */
struct judgement {
    enum verdict verdict;
    struct ruling why;
    bool grantable; /* the verdict is to ask, and a grant would have allowed the effect */
};

struct judgement judge_effect(const struct facts *facts, const struct effect *effect, enum requester who);
/* Checks `mcp.allow`, and `tools.deny` against the tool's name as the server spells it. */
MUST_USE bool judge_permits_mcp_tool(const struct policy *policy, const char *server, const char *tool,
                                     struct ruling *why);
/* Fills `err` with what was refused, by which rule, and what to do about it. The model and the person both read
 * this. */
void judge_explain(struct error *err, const struct effect *effect, const struct ruling *why);
