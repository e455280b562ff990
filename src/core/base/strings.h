/* An owned list of strings. A zeroed list is valid. Once it has an item, `items` ends with NULL, as argv does. */
#pragma once

#include "core/base/buf.h"

struct strings {
    char **items;
    size_t count;
};

#define AUTO_STRINGS CLEANUP(strings_free)

void strings_free(struct strings *list);
/* The same for a list that may hold secrets. */
void strings_wipe(struct strings *list);
void strings_add(struct strings *list, const char *text);
/* Takes ownership of `text`. */
void strings_take(struct strings *list, char *text);
void strings_extend(struct strings *list, const struct strings *more);
void strings_remove(struct strings *list, size_t index);
bool strings_contain(const struct strings *list, const char *text);
/* In byte order. */
void strings_sort(struct strings *list);
void strings_join(struct buf *out, const struct strings *list, const char *separator);
