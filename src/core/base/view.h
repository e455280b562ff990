/* Borrowed bytes. Outside text travels as a view: it may hold NUL and invalid UTF-8, and need not be terminated. */
#pragma once

#include "core/base/memory.h"

struct view {
    const char *data;
    size_t len;
};

#define VIEW(literal) ((struct view){"" literal, sizeof(literal) - 1})
/* For "%.*s". */
#define VIEW_ARGS(view) (int)(view).len, ((view).data ? (view).data : "")
#define NOT_FOUND SIZE_MAX

/* NULL gives the empty view. */
struct view view_of(const char *text);
/* Both bounds are clamped. */
struct view view_slice(struct view text, size_t start, size_t end);
struct view view_from(struct view text, size_t start);
/* Without leading and trailing spaces, tabs and line ends. */
struct view view_trim(struct view text);

bool view_equal(struct view left, struct view right);
bool view_is(struct view text, const char *other);
/* Ignores the case of ASCII letters, whatever the locale. */
bool view_is_caseless(struct view text, const char *other);
bool view_starts(struct view text, const char *prefix);
bool view_ends(struct view text, const char *suffix);
int view_compare(struct view left, struct view right);
/* An offset, or NOT_FOUND. */
size_t view_find(struct view text, struct view needle);
size_t view_find_byte(struct view text, char byte);
size_t view_count_byte(struct view text, char byte);

/* Moves the text up to the next separator from `rest` to `piece`. False once `rest` is empty. */
bool view_split(struct view *rest, char separator, struct view *piece);
/* Decimal digits only; false on anything else and on overflow. */
MUST_USE bool view_to_number(struct view text, uint64_t *number);
/* A terminated copy that the caller frees. */
NEVER_NULL char *view_copy(struct view text);

static inline char ascii_lower(char byte)
{
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}
