/* What an answer to a draft's request needs and does, beyond the rules of every request. review.c calls it. */
#pragma once

#include "ui/view/scene.h"
#include "ui/view/selection.h"

struct ui;

/* A `y` for a part of the draft, until the request for that part arrives. */
struct consent {
    bool given;
    bool unseen;    /* names were waived */
    size_t choices; /* the draft's, at that moment */
    int64_t serial;
    char *warning; /* of the request that was answered */
    char *git;     /* and its words on git */
};

/* What the request would land, with the person's selection if it is the whole draft. */
struct tally draft_review_tally(const struct ui *ui, const struct request *request);
/* Whether the person has left out all that the request offers, and picked nothing. */
bool draft_review_is_void(const struct ui *ui, const struct request *request);
/* Why a `y` does not count yet, or NULL. The caller frees it. It brings what is missing into the Diff pane. */
char *draft_review_objection(struct ui *ui, const struct request *request, bool waiving);
/* Proposes the selection in place of the request, and remembers the `y`. */
void draft_review_land_selection(struct ui *ui, const struct request *request, bool unseen);
/* Whether the remembered `y` covers this new request. It is spent either way. */
bool draft_review_spend_consent(struct ui *ui, const struct request *request);
/* After a rejection: takes the turn out of the draft, and gives the model the reason, if there is one. */
void draft_review_take_back(struct ui *ui, struct view reason);
