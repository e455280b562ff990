/* Compares git's index with one that exists only as bytes, which libgit2 cannot open. */
#pragma once

#include "sandbox/reader/git/linux/jobs.h"

/* Adds, sorted, the names whose entries differ in more than stat data. False if either index is malformed, or if they
 * differ in a way that names cannot tell. */
MUST_USE bool index_compare(struct strings *names, const struct query *query, struct view pending);
