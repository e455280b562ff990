#include "core/store/policy/dvalin.h"

#include "core/store/policy/values.h"

#include <string.h>

void dvalin_translate(struct buf *out, const char *pattern)
{
    for (const char *at = pattern; *at;) {
        size_t stars = strspn(at, "*");
        bool whole_part = (at == pattern || at[-1] == '/') && (!at[stars] || at[stars] == '/');
        if (stars > 1) {
            buf_append_string(out, whole_part ? "**" : "{*,*/**/*}");
            at += stars;
            continue;
        }
        if (*at == '\\' && at[1])
            buf_append_byte(out, *at++);
        else if (strchr("[]{}", *at))
            buf_append_byte(out, '\\');
        buf_append_byte(out, *at++);
    }
}

static bool add_line(struct globs *globs, const char *line, struct error *err)
{
    if (!store_glob(globs, line, err))
        return false;
    if (strchr("!/", *line) || string_starts(line, "./") || string_starts(line, "**/"))
        return true;
    /* There, a line with a slash in it also holds at any depth. */
    const char *slash = strchr(line, '/');
    AUTO_BUF struct buf theirs = {0};
    buf_append_string(&theirs, slash && slash[1] ? "**/" : "");
    dvalin_translate(&theirs, line);
    return string_equal(buf_string(&theirs), line) || store_glob(globs, buf_string(&theirs), err);
}

bool dvalin_add_ignored(struct globs *globs, struct view text, struct error *err)
{
    struct view line;
    for (size_t number = 1; view_split(&text, '\n', &line); number++) {
        line = view_trim(line);
        if (view_find_byte(line, '\r') != NOT_FOUND || view_find_byte(line, 0) != NOT_FOUND)
            return error_set(err, ERROR_INVALID, "line %zu: a lone CR or a NUL; save it with LF or CRLF line ends",
                             number);
        AUTO_FREE char *pattern = view_copy(line);
        if (*pattern && *pattern != '#' && !add_line(globs, pattern, err))
            return error_prefix(err, "line %zu", number);
    }
    return true;
}
