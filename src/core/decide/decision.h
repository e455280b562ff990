/* Judges each effect of one action, and records the result as a `decision` event. An action can have a hundred thousand
 * effects, so the decision is built one effect at a time, and its lists are kept as the text that will be sent. */
#pragma once

#include "core/decide/action.h"

struct ruling_group {
    struct judgement judgement;
    int64_t effect_count;
};

/* The effects that clients are shown, as JSON values with commas between. The guarded ones are listed first. */
struct shown_effects {
    struct buf guarded;
    struct buf others;
};

/* Zero is valid. */
struct decision {
    size_t judged;                 /* how many of the action's effects have been judged */
    struct judgement strictest;    /* the verdict on the whole action */
    const struct effect *decisive; /* the effect that got the strictest judgement */
    struct grants offer;           /* what the answer `grant` would add */
    bool ungrantable;              /* an effect needs approval, and no grant could cover it */

    struct ruling_group *groups; /* one for each distinct verdict, rule and layer */
    size_t group_count;
    size_t last_group;
    struct hasher *hasher;
    struct buf audited;          /* every effect, as the audit log keeps it */
    struct shown_effects ruled;  /* each with its verdict, for the `decision` */
    struct shown_effects listed; /* each without its verdict, for an approval request */
};

/* Leaves it zeroed. */
void decision_free(struct decision *decision);
/* Judges the action's next effect. */
void decision_advance(struct decision *decision, const struct action *action, const struct facts *facts,
                      const struct events *events);
/* Call it once every effect is judged. It sets the action's hash and `offer`, and records the `decision`. */
MUST_USE bool decision_record(struct decision *decision, struct action *action, struct events *events,
                              struct error *err);
/* Sets the event's `effects`. */
void shown_effects_set(cJSON *event, const struct shown_effects *effects);
