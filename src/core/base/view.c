#include "core/base/view.h"

#include <string.h>

struct view view_of(const char *text)
{
    return text ? (struct view){text, strlen(text)} : VIEW("");
}

struct view view_slice(struct view text, size_t start, size_t end)
{
    if (!text.data)
        return VIEW("");
    end = size_min(end, text.len);
    start = size_min(start, end);
    return (struct view){text.data + start, end - start};
}

struct view view_from(struct view text, size_t start)
{
    return view_slice(text, start, text.len);
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

struct view view_trim(struct view text)
{
    size_t start = 0;
    size_t end = text.len;
    while (start < end && is_blank(text.data[start]))
        start++;
    while (end > start && is_blank(text.data[end - 1]))
        end--;
    return view_slice(text, start, end);
}

int view_compare(struct view left, struct view right)
{
    size_t common = size_min(left.len, right.len);
    int order = common ? memcmp(left.data, right.data, common) : 0;
    return order ? order : (left.len > right.len) - (left.len < right.len);
}

bool view_equal(struct view left, struct view right)
{
    return left.len == right.len && view_compare(left, right) == 0;
}

bool view_is(struct view text, const char *other)
{
    return view_equal(text, view_of(other));
}

bool view_is_caseless(struct view text, const char *other)
{
    if (text.len != strlen(other))
        return false;
    for (size_t i = 0; i < text.len; i++)
        if (ascii_lower(text.data[i]) != ascii_lower(other[i]))
            return false;
    return true;
}

bool view_starts(struct view text, const char *prefix)
{
    return view_is(view_slice(text, 0, strlen(prefix)), prefix);
}

bool view_ends(struct view text, const char *suffix)
{
    size_t length = strlen(suffix);
    return text.len >= length && view_is(view_from(text, text.len - length), suffix);
}

size_t view_find(struct view text, struct view needle)
{
    if (needle.len == 0)
        return 0;
    const char *found = text.len ? memmem(text.data, text.len, needle.data, needle.len) : NULL;
    return found ? (size_t)(found - text.data) : NOT_FOUND;
}

size_t view_find_byte(struct view text, char byte)
{
    const char *found = text.len ? memchr(text.data, byte, text.len) : NULL;
    return found ? (size_t)(found - text.data) : NOT_FOUND;
}

size_t view_count_byte(struct view text, char byte)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += text.data[i] == byte;
    return count;
}

bool view_split(struct view *rest, char separator, struct view *piece)
{
    if (rest->len == 0)
        return false;
    size_t at = size_min(view_find_byte(*rest, separator), rest->len);
    *piece = view_slice(*rest, 0, at);
    *rest = view_from(*rest, at + 1);
    return true;
}

bool view_to_number(struct view text, uint64_t *number)
{
    uint64_t value = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] < '0' || text.data[i] > '9')
            return false;
        if (__builtin_mul_overflow(value, 10U, &value) ||
            __builtin_add_overflow(value, (uint64_t)(text.data[i] - '0'), &value))
            return false;
    }
    *number = value;
    return text.len > 0;
}

char *view_copy(struct view text)
{
    char *copy = memory_new(text.len + 1, 1);
    if (text.len)
        memcpy(copy, text.data, text.len);
    return copy;
}
