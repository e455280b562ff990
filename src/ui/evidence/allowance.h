/* What allowed each effect of one action, in words: its rule, or the approval. */
#pragma once

#include "core/base/json.h"
#include "core/base/map.h"

/* Zero is valid, and stands for an action that was not allowed. */
struct allowance {
    char *first;       /* for its first effect, and for all that `others` lacks */
    struct map others; /* by logged_decision_write_key */
};

void allowance_free(struct allowance *allowance);
/* `approval` is who answered, if the action asked. It counts only for the effects that asked. */
void allowance_note(struct allowance *allowance, const cJSON *decision, const char *approval);
/* These lend the words for what a record tells of, or give NULL. */
const char *allowance_for_change(const struct allowance *allowance, const cJSON *file_change);
const char *allowance_for_egress(const struct allowance *allowance, const cJSON *egress);
