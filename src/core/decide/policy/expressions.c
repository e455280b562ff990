#include "core/decide/policy/expressions.h"

#include <stdlib.h>
#include <string.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { HEAP_LIMIT_KIB = 16384, BYTES_PER_STEP = 16 };

struct meter {
    size_t left;
    size_t position;
};

void expressions_free(struct expressions *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].written);
        pcre2_code_free(list->items[i].code);
    }
    free(list->items);
    *list = (struct expressions){0};
}

bool expressions_add(struct expressions *list, const char *pattern, struct error *err)
{
    if (strchr(pattern, '\b'))
        return error_set(err, ERROR_INVALID,
                         "bad pattern: in JSON \\b is a backspace; write \\\\b for a word boundary");
    int problem = 0;
    PCRE2_SIZE offset = 0;
    uint32_t options = PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, options, &problem, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR cause[256] = {0};
        pcre2_get_error_message(problem, cause, sizeof cause);
        return error_set(err, ERROR_INVALID, "bad pattern \"%.200s\": %s, at offset %zu", pattern, (char *)cause,
                         offset);
    }
    *ARRAY_PUSH(list->items, list->count) = (struct expression){string_copy(pattern), code};
    return true;
}

/* PCRE2's own match limit starts afresh at each position in the text, so it does not bound a long line. */
static int count_step(pcre2_callout_block *block, void *context)
{
    struct meter *meter = context;
    size_t moved =
        size_max(block->current_position, meter->position) - size_min(block->current_position, meter->position);
    meter->position = block->current_position;
    meter->left -= size_min(meter->left, 1 + moved / BYTES_PER_STEP);
    return meter->left ? 0 : PCRE2_ERROR_MATCHLIMIT;
}

enum search expressions_search(const struct expressions *list, const char *text, size_t *budget, const char **pattern)
{
    if (!list->count)
        return SEARCH_NONE;
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    pcre2_match_context *limits = pcre2_match_context_create(NULL);
    if (!data || !limits)
        abort();
    struct meter meter = {.left = *budget};
    pcre2_set_callout(limits, count_step, &meter);
    pcre2_set_match_limit(limits, EXPRESSIONS_BUDGET);
    pcre2_set_heap_limit(limits, HEAP_LIMIT_KIB);
    int result = PCRE2_ERROR_NOMATCH;
    for (size_t i = 0; i < list->count && result == PCRE2_ERROR_NOMATCH; i++) {
        *pattern = list->items[i].written;
        result = pcre2_match(list->items[i].code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0, data, limits);
    }
    pcre2_match_context_free(limits);
    pcre2_match_data_free(data);
    *budget = meter.left;
    if (result == PCRE2_ERROR_NOMATCH)
        return SEARCH_NONE;
    return result >= 0 ? SEARCH_FOUND : SEARCH_FAILED;
}
