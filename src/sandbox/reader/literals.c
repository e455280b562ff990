#include "sandbox/reader/literals.h"

#include <string.h>

/* A single character is in too many lines to be worth looking for. */
enum { MIN_LENGTH = 2 };

struct cursor {
    const char *at;
    bool caseless;
    bool lost; /* it met syntax that is not read here */
};

static bool is_among(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static bool literals_take(struct cursor *cursor, const char *text)
{
    bool there = string_starts(cursor->at, text);
    cursor->at += there ? strlen(text) : 0;
    return there;
}

/* After a backslash. The character that is meant, or 0 for a class or an assertion. */
static char take_escape(struct cursor *cursor)
{
    char byte = *cursor->at;
    cursor->at += byte != '\0';
    if (is_among(byte, " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"))
        return byte;
    cursor->lost |= !is_among(byte, "bBdDhHsStwW");
    return 0;
}

/* After the opening bracket. */
static void skip_class(struct cursor *cursor)
{
    literals_take(cursor, "^");
    literals_take(cursor, "]");
    while (!cursor->lost && !literals_take(cursor, "]")) {
        if (!*cursor->at || *cursor->at == '[')
            cursor->lost = true;
        else if (*cursor->at++ == '\\')
            take_escape(cursor);
    }
}

/* Whether there was one. What is repeated counts as optional, whatever the numbers. */
static bool skip_repeats(struct cursor *cursor)
{
    const char *start = cursor->at;
    while (is_among(*cursor->at, "?*+{")) {
        if (*cursor->at++ == '{') {
            cursor->at += strspn(cursor->at, "0123456789,");
            cursor->lost |= !literals_take(cursor, "}");
        }
    }
    return cursor->at != start;
}

static size_t literals_shortest_length(const struct literals *set)
{
    size_t length = set->count ? SIZE_MAX : 0;
    for (size_t i = 0; i < set->count; i++)
        length = size_min(length, set->items[i].length);
    return length;
}

static void keep_better(struct literals *best, const struct literals *other)
{
    if (literals_shortest_length(other) >= MIN_LENGTH &&
        literals_shortest_length(other) > literals_shortest_length(best))
        *best = *other;
}

static struct literals read_alternatives(struct cursor *cursor);

/* Reads one item. Returns its character if it is a plain one, else 0; a group's literals go to `group`. */
static char read_item(struct cursor *cursor, struct literals *group) // NOLINT(misc-no-recursion)
{
    char byte = *cursor->at++;
    if (byte == '\\')
        return take_escape(cursor);
    if (byte == '[') {
        skip_class(cursor);
    } else if (byte == '(') {
        /* Every other kind of group starts with ? or *, which is no item. */
        literals_take(cursor, "?:");
        *group = read_alternatives(cursor);
        cursor->lost |= !literals_take(cursor, ")");
    } else if (is_among(byte, "?*+{")) {
        cursor->lost = true;
    } else if (byte >= ' ' && byte <= '~' && !is_among(byte, ".^$")) {
        /* Without case, these also match the Kelvin sign and the long s. */
        if (!cursor->caseless || !is_among(byte, "kKsS"))
            return byte;
    }
    return 0;
}

/* A match of a sequence holds a match of each item that is not repeated, so any one of those will do. */
static struct literals read_sequence(struct cursor *cursor) // NOLINT(misc-no-recursion)
{
    struct literals best = {0};
    struct literals run = {.count = 1};
    struct literal *text = &run.items[0];
    while (!cursor->lost && *cursor->at && !is_among(*cursor->at, "|)")) {
        struct literals group = {0};
        char byte = read_item(cursor, &group);
        bool repeated = skip_repeats(cursor);
        if (repeated || !byte)
            text->length = 0;
        else if (text->length < sizeof text->bytes)
            text->bytes[text->length++] = byte;
        if (!repeated)
            keep_better(&best, byte ? &run : &group);
    }
    return best;
}

/* A match may be of any alternative, so each must give its literals. */
static struct literals read_alternatives(struct cursor *cursor) // NOLINT(misc-no-recursion)
{
    struct literals all = {0};
    bool known = true;
    do {
        struct literals one = read_sequence(cursor);
        known = known && one.count && all.count + one.count <= LITERALS_MAX;
        for (size_t i = 0; known && i < one.count; i++)
            all.items[all.count++] = one.items[i];
    } while (!cursor->lost && literals_take(cursor, "|"));
    return known ? all : (struct literals){0};
}

struct literals literals_required(const char *pattern)
{
    struct cursor cursor = {.at = pattern};
    cursor.caseless = literals_take(&cursor, "(?i)");
    struct literals required = read_alternatives(&cursor);
    required.caseless = cursor.caseless;
    return cursor.lost || *cursor.at ? (struct literals){0} : required;
}
