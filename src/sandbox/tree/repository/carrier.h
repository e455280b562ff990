/* Has holdfast-git carry changes from one copy of a git directory to another. sandbox/reader/git/carry.h has the terms.
 */
#pragma once

#include "sandbox/reader/git/carry.h"
#include "sandbox/tree/repository/site.h"

struct workspace;

/* Paths are absolute, and all is lent. */
struct carrier_question {
    const char *purpose;
    const struct site *site;
    const char *folder; /* made anew. CARRY_RESULT in it starts as a copy of `real` */
    const char *base;
    const char *draft;
    const char *real;     /* NULL for none */
    const char *store;    /* a folder with the draft's `objects`, or NULL */
    const char *incoming; /* another, with those of a step */
};

/* Zero is valid. */
struct carrier_answer {
    bool same;
    char *held;      /* or NULL */
    char *under_way; /* or NULL */
    struct buf text;
    struct strings notes;
    struct strings stays;
    struct buf added;  /* a field for each path */
    struct buf fields; /* the whole answer */
};

#define AUTO_CARRIER_ANSWER CLEANUP(carrier_answer_free)

void carrier_answer_free(struct carrier_answer *answer);
MUST_USE bool carrier_ask(struct carrier_answer *answer, struct workspace *workspace,
                          const struct carrier_question *question, struct error *err);
/* Whether the trusted copies differ in nothing but what the index remembers of files' times and inodes. */
bool carrier_finds_same(struct workspace *workspace, const struct site *site, const char *folder, const char *left,
                        const char *right);
