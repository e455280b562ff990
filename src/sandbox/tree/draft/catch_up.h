/* Brings a draft up to date with what the person has done to the real tree. Where a real file differs from its base,
 * the edit is merged into the draft and the base advances. What cannot be merged is a conflict: nothing changes then,
 * so it ends by itself if the person takes their edit back. */
#pragma once

#include "sandbox/tree/draft/drafting.h"

enum catch_up_reason {
    CATCH_UP_TO_READ,
    CATCH_UP_TO_STEP,   /* fails while the draft is paused, and sets the times that builds go by */
    CATCH_UP_TO_FOLLOW, /* the same, after the person has asked for work on the branch that they are on now */
    CATCH_UP_TO_LAND,   /* that too, and it reads every file, whatever its times say */
    CATCH_UP_TO_OFFER,  /* reads every file too, but nobody has asked, so it fails while the draft is paused */
};

/* Accepts a tree without a draft. While a command has the layer mounted, this waits for a later call. */
MUST_USE bool catch_up(struct tree *tree, enum catch_up_reason reason, struct error *err);
/* Takes the real file as the base of each conflict that `op` covers, and leaves conflict markers in text. Appends the
 * names. */
MUST_USE bool catch_up_resolve(struct strings *names, struct tree *tree, const cJSON *op, struct error *err);
