/* Works out which of a real git directory's own files change, from a job's result. */
#pragma once

#include "core/proto/change.h"
#include "sandbox/tree/repository/carrier.h"

/* All is lent. */
struct rewrites {
    struct workspace *workspace;
    const struct site *site;
    const char *real;   /* the trusted copy that the job started from; NULL for a new repository */
    const char *result; /* the one that it left */
    struct changes *changes;
    struct error *err;
};

/* Appends the changes to refs, logs, the index, the config and the files of an operation. `locked` gets the names whose
 * locks the landing must hold. */
MUST_USE bool rewrites_derive(const struct rewrites *rewrites, const struct carrier_answer *answer,
                              struct strings *locked);
/* Appends a change that adds the object `name` from the file `source`, unless the real directory has it. With a
 * `digest`, the landing fails unless the content has that; without, it takes the file away. */
MUST_USE bool rewrites_add_object(const struct rewrites *rewrites, const char *name, const char *source,
                                  const char *digest);
