/* The decision: policy first, then the mode, then grants. It reads the gate's state and does nothing. */
#pragma once

#include "core/gate/state.h"
#include "core/proto/effect.h"

/* A place with this root stands for a path that leaves the workspace. Only its name is set, and it is always denied. */
#define ROOT_OUTSIDE SIZE_MAX

/* The zero value denies. */
struct judgement {
    enum verdict verdict;
    struct ruling why;
    bool grantable; /* it asks, and a grant would have let it through */
};

/* `by_person`: the person typed this very thing, so the mode need not ask them about it. */
struct judgement judge_effect(const struct gate *gate, const struct effect *effect, bool by_person);
/* What was refused, by which rule, and what to do about it; for the model and the person alike. */
void judge_explain(struct error *err, const struct effect *effect, const struct ruling *why);
