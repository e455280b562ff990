#include "core/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *memory_new(size_t count, size_t size)
{
    void *block = calloc(size_max(count, 1), size_max(size, 1));
    if (!block)
        abort();
    return block;
}

void *memory_resize(void *block, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes))
        abort();
    block = realloc(block, size_max(bytes, 1));
    if (!block)
        abort();
    return block;
}

void *memory_grow(void *items, size_t count, size_t size)
{
    bool full = (count & (count - 1)) == 0;
    if (full || !items)
        items = memory_resize(items, size_max(count * 2, 1), size);
    memset((char *)items + count * size, 0, size);
    return items;
}

char *string_copy(const char *text)
{
    if (!text)
        return NULL;
    size_t size = strlen(text) + 1;
    return memcpy(memory_new(size, 1), text, size);
}

char *string_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    return text;
}

bool string_equal(const char *left, const char *right)
{
    return left && right && strcmp(left, right) == 0;
}

bool string_starts(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool path_within(const char *path, const char *folder)
{
    size_t length = string_equal(folder, "/") ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

const char *path_below(const char *path, const char *folder)
{
    if (*folder && !(*path && path_within(path, folder)))
        return NULL;
    const char *rest = path + strlen(folder);
    return rest + (*rest == '/');
}

void string_replace(char **slot, const char *text)
{
    char *copy = string_copy(text);
    free(*slot);
    *slot = copy;
}

void memory_wipe(void *block, size_t size)
{
    if (!block)
        return;
    memset(block, 0, size);
    __asm__ volatile("" : : "r"(block) : "memory");
}

void memory_free_variable(void *address_of_pointer)
{
    free(*(void **)address_of_pointer);
}
