/* Matches command lines against the regular expressions of the policy's `commands`, through PCRE2. The work that a
 * hostile line can cause is bounded. */
#pragma once

#include "core/base/error.h"
#include "core/base/view.h"

struct expression {
    char *written;
    struct pcre2_real_code_8 *code;
};

/* A zeroed list is valid and matches nothing. */
struct expressions {
    struct expression *items;
    size_t count;
};

enum search {
    SEARCH_FAILED, /* the budget ran out, or the text is not UTF-8: neither a yes nor a no */
    SEARCH_NONE,
    SEARCH_FOUND,
};

/* The number of matching steps that all the searches of one decision may take together. */
#define EXPRESSIONS_BUDGET ((size_t)4000000)

void expressions_free(struct expressions *list);
MUST_USE bool expressions_add(struct expressions *list, const char *pattern, struct error *err);
/* Stops at the first expression that matches or fails, and lends it as `*pattern`. Takes its steps from `*budget`. */
MUST_USE enum search expressions_search(const struct expressions *list, const char *text, size_t *budget,
                                        const char **pattern);
