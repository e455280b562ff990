/* What a run read, changed, ran, contacted and was refused, and who approved what, gathered from its audit records and
 * nothing else. docs/evidence.md lists the fields. */
#pragma once

#include "core/base/json.h"
#include "core/base/map.h"
#include "ui/evidence/chain.h"
#include "ui/evidence/conditions.h"

enum { ACCOUNT_FORMAT = 1, ACCOUNT_MAX_ROWS = 20000 };

/* Starts zeroed. */
struct account {
    cJSON *json;
    struct conditions conditions;
    struct map actions;  /* by number: what was decided */
    struct map contacts; /* lent rows of `contacted` */
    struct map blocked;  /* each command's refused addresses */
    struct map totals;   /* for each list, how many rows it was offered */
};

void account_free(struct account *account);
/* Takes any object. Types and fields that it does not know are passed over. */
void account_add(struct account *account, const cJSON *record);
/* The caller owns the result, and adds nothing further. */
NEVER_NULL cJSON *account_finish(struct account *account);
/* Adds `chain` to a finished account. `failure` is why the log does not verify, or NULL. */
void account_set_chain(cJSON *json, const struct chain *chain, const char *failure);
