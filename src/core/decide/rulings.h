/* The judgement on each effect of one action, and how a `decision` event states them. */
#pragma once

#include "core/decide/judge.h"

struct ruling_group {
    struct judgement judgement;
    size_t effect_count;
};

/* Zero is valid. */
struct rulings {
    struct ruling_group *groups; /* one for each distinct verdict, rule and layer */
    size_t group_count;
    size_t *group_of; /* for each effect, in order */
    size_t effect_count;
};

void rulings_free(struct rulings *rulings);
/* Adds the judgement on the next effect. */
void rulings_add(struct rulings *rulings, const struct judgement *judgement);

/* Sets the decision's `verdict`, `rule`, `layer` and `rulings`. No one effect decides an action that is allowed, so its
 * `rule` names the rules of all. */
void rulings_describe(cJSON *decision, const struct rulings *rulings, const struct judgement *strictest);
/* For the audit log. `all` describes every effect, in order. The first gets `verdict`, `rule` and `layer`, and so does
 * each one for which they differ from those of the effect before it. */
void rulings_mark_changes(cJSON *all, const struct rulings *rulings);
/* For clients. Gives those members to every effect in `shown`, which describes some of `all`, in any order. */
void rulings_mark_each(cJSON *shown, const cJSON *all, const struct rulings *rulings);
