#include "core/decide/policy/glob.h"

#include "core/base/encoding.h"
#include "core/decide/policy/wildcard.h"

#include <string.h>

enum { MAX_PATTERN_BYTES = 4096, MAX_ALTERNATIVES = 256 };

static struct view trim_spaces(struct view pattern)
{
    size_t end = 0;
    for (size_t at = 0; at < pattern.len; at++) {
        if (pattern.data[at] == ' ')
            continue;
        at += pattern.data[at] == '\\';
        end = at + 1;
    }
    return view_slice(pattern, 0, end);
}

static bool split_parts(struct strings *parts, struct view pattern, struct error *err)
{
    size_t start = 0;
    for (size_t at = 0, length = 0; at <= pattern.len; at += length) {
        struct view rest = view_from(pattern, at);
        length = rest.len ? wildcard_element_length(rest) : 1;
        if (!length)
            return error_set(err, ERROR_INVALID, "%s",
                             view_starts(rest, "[") ? "a [ is not closed, or names an unknown class"
                                                    : "it ends in a backslash");
        if (rest.len && !view_starts(rest, "/") && !view_starts(rest, "\\/"))
            continue;
        struct view part = view_slice(pattern, start, at);
        if (!part.len || view_is(part, ".") || view_is(part, ".."))
            return error_set(err, ERROR_INVALID, "it has an empty, . or .. component, so it could never match");
        strings_take(parts, view_copy(part));
        start = at + length;
    }
    return true;
}

static bool add_plain(struct globs *globs, struct view pattern, struct view written, bool anchored, struct error *err)
{
    if (pattern.len > MAX_PATTERN_BYTES || view_find_byte(pattern, 0) != NOT_FOUND)
        return error_set(err, ERROR_INVALID, "it is longer than %d bytes or holds a NUL", MAX_PATTERN_BYTES);
    pattern = trim_spaces(pattern);
    struct glob glob = {.negated = view_starts(pattern, "!"), .folders_only = view_ends(pattern, "/")};
    pattern = view_slice(pattern, glob.negated, pattern.len - glob.folders_only);
    glob.anchored = anchored || view_find_byte(pattern, '/') != NOT_FOUND;
    if (!split_parts(&glob.parts, view_from(pattern, view_starts(pattern, "/")), err)) {
        glob_free(&glob);
        return false;
    }
    /* At the end, two stars need at least one component. */
    if (glob.anchored && glob.parts.count && glob_is_any_depth(glob.parts.items[glob.parts.count - 1]))
        strings_add(&glob.parts, "*");
    glob.written = view_copy(written);
    *ARRAY_PUSH(globs->items, globs->count) = glob;
    return true;
}

/* Finds the first innermost {…} that holds a comma. */
static bool find_alternatives(struct view pattern, size_t *open, size_t *close)
{
    bool comma = false;
    *open = NOT_FOUND;
    for (size_t at = 0, length = 0; (length = wildcard_element_length(view_from(pattern, at))); at += length) {
        char byte = pattern.data[at];
        if (byte == '}' && *open != NOT_FOUND && comma) {
            *close = at;
            return true;
        }
        if (byte == '{' || byte == '}')
            *open = byte == '{' ? at : NOT_FOUND;
        comma = byte == ',' || (comma && byte != '{');
    }
    return false;
}

/* Appends to `forms` one pattern for each alternative of one group in `pattern`. False if it has no group. */
static bool expand_group(struct strings *forms, struct view pattern)
{
    size_t open = 0;
    size_t close = 0;
    if (!find_alternatives(pattern, &open, &close))
        return false;
    size_t start = open + 1;
    for (size_t at = start; at <= close; at += wildcard_element_length(view_from(pattern, at))) {
        if (at < close && pattern.data[at] != ',')
            continue;
        strings_take(forms, string_format("%.*s%.*s%.*s", VIEW_ARGS(view_slice(pattern, 0, open)),
                                          VIEW_ARGS(view_slice(pattern, start, at)),
                                          VIEW_ARGS(view_from(pattern, close + 1))));
        start = at + 1;
    }
    return true;
}

/* Git would read secrets\key as secretskey, and the rule would silently protect nothing. */
static bool has_windows_separator(struct view pattern)
{
    for (size_t at = 0; at + 1 < pattern.len; at++)
        if (pattern.data[at] == '\\' && !strchr("\\*?[]{},!#^- ", pattern.data[++at]))
            return true;
    return false;
}

static bool add_forms(struct globs *globs, struct view pattern, bool anchored, struct error *err)
{
    if (!view_trim(pattern).len)
        return error_set(err, ERROR_INVALID, "it is empty");
    if (pattern.len > MAX_PATTERN_BYTES || view_find_byte(pattern, 0) != NOT_FOUND)
        return error_set(err, ERROR_INVALID, "it is longer than %d bytes or holds a NUL", MAX_PATTERN_BYTES);
    if (has_windows_separator(pattern))
        return error_set(err, ERROR_INVALID, "a backslash only escapes a wildcard; separate folders with /");
    bool negated = view_starts(pattern, "!");
    struct view body = view_from(pattern, negated);
    AUTO_STRINGS struct strings forms = {0};
    strings_take(&forms,
                 string_format("%s%.*s", negated ? "!" : "", VIEW_ARGS(view_from(body, view_starts(body, "./")))));
    for (size_t i = 0; i < forms.count; i++) {
        if (forms.count > MAX_ALTERNATIVES)
            return error_set(err, ERROR_INVALID, "it has too many {a,b} alternatives");
        struct view form = view_of(forms.items[i]);
        if (!expand_group(&forms, form) && !add_plain(globs, form, pattern, anchored, err))
            return false;
    }
    return true;
}

bool globs_add(struct globs *globs, struct view pattern, bool anchored, struct error *err)
{
    size_t before = globs->count;
    if (add_forms(globs, pattern, anchored, err))
        return true;
    while (globs->count > before)
        glob_free(&globs->items[--globs->count]);
    return error_prefix(err, "bad pattern \"%.*s\"", VIEW_ARGS(view_slice(pattern, 0, 200)));
}

void globs_add_lines(struct globs *globs, struct view text)
{
    struct view rest = encoding_unmarked(text);
    struct view line;
    while (view_split(&rest, '\n', &line)) {
        line.len -= view_ends(line, "\r");
        if (line.len && !view_starts(line, "#"))
            add_plain(globs, line, line, false, NULL);
    }
}
