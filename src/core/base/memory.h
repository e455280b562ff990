/* Allocation that aborts when memory runs out, and the attributes that the whole tree uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* Just past the last item. An empty list may be NULL, to which not even 0 may be added. */
#define END_OF(items, count) ((count) ? (items) + (count) : (items))
#define KIB(count) ((size_t)(count) << 10)
#define MIB(count) ((size_t)(count) << 20)

/* Frees a pointer variable when it leaves scope. */
#define AUTO_FREE CLEANUP(memory_free_variable)

/* Grows `items` as needed and yields a pointer to a new, zeroed last element. Earlier pointers into it go stale. */
#define ARRAY_PUSH(items, count) ((items) = memory_grow((items), (count), sizeof *(items)), &(items)[(count)++])

#define NEVER_NULL __attribute__((returns_nonnull))

/* Zeroed memory. */
NEVER_NULL void *memory_new(size_t count, size_t size);
NEVER_NULL void *memory_resize(void *block, size_t count, size_t size);
/* For ARRAY_PUSH: room for element `count`, zeroed. Capacity is implied by the count, so use it for every append. */
NEVER_NULL void *memory_grow(void *items, size_t count, size_t size);
/* A copy, or NULL for NULL. */
char *string_copy(const char *text);
NEVER_NULL PRINTF_LIKE(1, 2) char *string_format(const char *format, ...);
/* False if either is NULL. */
bool string_equal(const char *left, const char *right);
bool string_starts(const char *text, const char *prefix);
/* Whether `path` is `folder` or lies below it, going by the text alone. */
bool path_within(const char *path, const char *folder);
/* What follows `folder` in `path`: "" if they are the same, NULL if `path` is not within it. An empty `folder` stands
 * for the top of a tree of relative names, and so holds every path. */
const char *path_below(const char *path, const char *folder);
/* Frees `*slot` and stores a copy of `text` there. */
void string_replace(char **slot, const char *text);

/* Overwrites with zeros in a way that the compiler cannot drop. */
void memory_wipe(void *block, size_t size);
void memory_free_variable(void *address_of_pointer);

static inline size_t size_min(size_t left, size_t right)
{
    return left < right ? left : right;
}

static inline size_t size_max(size_t left, size_t right)
{
    return left > right ? left : right;
}
