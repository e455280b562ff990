#include "core/decide/policy/wildcard.h"

/* Pairs of first and last byte, so that the locale has no say. */
static const struct {
    const char *name;
    const char *ranges;
} classes[] = {
    {"[:alnum:]", "09AZaz"},   {"[:alpha:]", "AZaz"},       {"[:blank:]", "  \t\t"}, {"[:cntrl:]", "\x01\x1f\x7f\x7f"},
    {"[:digit:]", "09"},       {"[:graph:]", "!~"},         {"[:lower:]", "az"},     {"[:print:]", " ~"},
    {"[:punct:]", "!/:@[`{~"}, {"[:space:]", "  \t\n\r\r"}, {"[:upper:]", "AZ"},     {"[:xdigit:]", "09AFaf"},
};

/* Each reader below returns the length that it read, or 0 if the text is malformed. */

static size_t read_literal(struct view text, unsigned char *byte)
{
    size_t length = view_starts(text, "\\") ? 2 : 1;
    if (length > text.len)
        return 0;
    *byte = (unsigned char)text.data[length - 1];
    return length;
}

static size_t read_class(struct view text, unsigned char byte, bool *found)
{
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (!view_starts(text, classes[i].name))
            continue;
        for (const char *range = classes[i].ranges; *range; range += 2)
            *found |= byte >= range[0] && byte <= range[1];
        return view_of(classes[i].name).len;
    }
    return 0;
}

static size_t read_member(struct view text, unsigned char byte, bool *found)
{
    if (view_starts(text, "[:")) {
        size_t end = view_find_byte(text, ']');
        if (end != NOT_FOUND && end > 2 && text.data[end - 1] == ':')
            return read_class(text, byte, found);
    }
    unsigned char first = 0;
    size_t length = read_literal(text, &first);
    if (!length)
        return 0;
    *found |= byte == first;
    struct view rest = view_from(text, length);
    if (!view_starts(rest, "-") || view_starts(rest, "-]"))
        return length;
    unsigned char last = 0;
    size_t more = read_literal(view_from(rest, 1), &last);
    *found |= byte >= first && byte <= last;
    return more ? length + 1 + more : 0;
}

static size_t read_bracket(struct view text, unsigned char byte, bool *matched)
{
    bool negated = view_starts(text, "[!") || view_starts(text, "[^");
    bool found = false;
    size_t at = negated ? 2 : 1;
    do {
        size_t length = read_member(view_from(text, at), byte, &found);
        if (!length)
            return 0;
        at += length;
    } while (!view_starts(view_from(text, at), "]"));
    *matched = found != negated;
    return at + 1;
}

static size_t read_element(struct view text, unsigned char byte, bool *matched)
{
    if (text.data[0] == '[')
        return read_bracket(text, byte, matched);
    if (text.data[0] != '\\') {
        *matched = text.data[0] == '?' || (unsigned char)text.data[0] == byte;
        return 1;
    }
    unsigned char literal = 0;
    size_t length = read_literal(text, &literal);
    *matched = length && literal == byte;
    return length;
}

size_t wildcard_element_length(struct view pattern)
{
    bool matched = false;
    return pattern.len ? read_element(pattern, 0, &matched) : 0;
}

/* Most patterns end in a plain byte, which settles most names without trying a star at every place. */
static bool ends_differ(struct view pattern, struct view name)
{
    if (!pattern.len || !name.len)
        return false;
    char last = pattern.data[pattern.len - 1];
    return last != '*' && last != '?' && last != ']' && last != name.data[name.len - 1];
}

/* Only the latest star is ever retried, which is enough, and keeps the time polynomial. */
bool wildcard_matches(struct view pattern, struct view name)
{
    if (ends_differ(pattern, name))
        return false;
    size_t at = 0;
    size_t after_star = NOT_FOUND;
    size_t resume = 0;
    for (size_t i = 0; i < name.len;) {
        if (at < pattern.len && pattern.data[at] == '*') {
            after_star = ++at;
            resume = i;
            continue;
        }
        bool matched = false;
        if (at < pattern.len)
            at += read_element(view_from(pattern, at), (unsigned char)name.data[i++], &matched);
        if (matched)
            continue;
        if (after_star == NOT_FOUND)
            return false;
        at = after_star;
        i = ++resume;
    }
    while (at < pattern.len && pattern.data[at] == '*')
        at++;
    return at == pattern.len;
}
