/* The decision: policy first, then the mode, then grants. It is a pure function of the facts and one effect, so the
 * evidence verifier can repeat it. */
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
    struct ruling unrecorded;   /* if it has a layer, a required sink is failing, and nothing is allowed */
};

/* The zero value denies. */
struct judgement {
    enum verdict verdict;
    struct ruling why;
    bool grantable; /* it asks, and a grant would have let it through */
};

struct judgement judge_effect(const struct facts *facts, const struct effect *effect, enum requester who);
/* `mcp.allow`, and `tools.deny` for the tool's name as the server spells it. */
MUST_USE bool judge_permits_mcp_tool(const struct policy *policy, const char *server, const char *tool,
                                     struct ruling *why);
/* What was refused, by which rule, and what to do about it; for the model and the person alike. */
void judge_explain(struct error *err, const struct effect *effect, const struct ruling *why);
