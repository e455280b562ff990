/* What the parts of a reversal share: reversal_source.c decides what each source path becomes, reversal_output.c does
 * that for output and puts its folders together again, and reversal.c makes the revision. */
#pragma once

#include "sandbox/tree/draft/reversal.h"

enum wish_kind {
    WISH_SOURCE, /* the layer follows from `held` */
    WISH_UNIT,   /* the layer gets `object`, or nothing */
    WISH_WITHIN, /* it lies in a unit that goes back, and that brings the layer's entry along */
};

/* What one name is to become. */
struct wish {
    enum wish_kind kind;
    struct held held; /* its attributes are lent */
    const char *part; /* the folder of the draft that has `object` */
    char *object;     /* or NULL */
    bool stays;       /* it is only named because the unit around it is replaced */
};

/* An outermost name that was output before one of the revisions, or after it. */
struct unit_reversal {
    const char *name;
    const struct past_item **items; /* at and below it, oldest first */
    size_t count;
    bool overlapped; /* a later step that stands has changed it */
    bool landed;     /* a part of it has landed or been dropped */
    char *copy;      /* its name in the scratch folder once it is sure to go back, even if nothing is there */
};

struct reversal {
    struct tree *tree;
    struct history history;
    bool *chosen;      /* for each revision */
    struct map roots;  /* each name that was output, with its struct unit_reversal if it is outermost */
    struct map wishes; /* of struct wish */
    int kept;
    int scratch; /* `kept/scratch`, or -1 if nothing is to be changed */
    struct strings left;
};

static inline bool reversal_takes(const struct reversal *reversal, const struct past_item *item)
{
    return !item->spent && reversal->chosen[item->past - reversal->history.revisions];
}

/* Whether it is the work of a step that stays. */
static inline bool reversal_must_keep(const struct reversal *reversal, const struct past_item *item)
{
    const struct past *past = item->past;
    return past->kind == PAST_STEP && past->standing && !reversal->chosen[past - reversal->history.revisions];
}

/* The wish for a name, which is new and zeroed if there was none. */
NEVER_NULL struct wish *reversal_wish(struct reversal *reversal, const char *name);

/* Finds the units, and decides which go back. One that cannot is named in `left`. */
MUST_USE bool reversal_output_plan(struct reversal *reversal, struct error *err);
void reversal_output_free(struct reversal *reversal);
/* The unit that `name` is or lies in, or NULL. */
struct unit_reversal *reversal_output_find(const struct reversal *reversal, const char *name);
/* After that. */
MUST_USE bool reversal_source_plan(struct reversal *reversal, struct error *err);
