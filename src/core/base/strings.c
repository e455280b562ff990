#include "core/base/strings.h"

#include <stdlib.h>
#include <string.h>

void strings_free(struct strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strings){0};
}

void strings_take(struct strings *list, char *text)
{
    list->items = memory_grow(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = text;
}

void strings_add(struct strings *list, const char *text)
{
    strings_take(list, string_copy(text));
}

void strings_extend(struct strings *list, const struct strings *more)
{
    for (size_t i = 0; i < more->count; i++)
        strings_add(list, more->items[i]);
}

void strings_remove(struct strings *list, size_t index)
{
    free(list->items[index]);
    memmove(&list->items[index], &list->items[index + 1], (list->count - index) * sizeof *list->items);
    list->count--;
}

bool strings_contain(const struct strings *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (string_equal(list->items[i], text))
            return true;
    return false;
}

static int strings_compare(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void strings_sort(struct strings *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, strings_compare);
}

void strings_join(struct buf *out, const struct strings *list, const char *separator)
{
    for (size_t i = 0; i < list->count; i++) {
        buf_append_string(out, i ? separator : "");
        buf_append_string(out, list->items[i]);
    }
}

void strings_wipe(struct strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        memory_wipe(list->items[i], strlen(list->items[i]));
    strings_free(list);
}
