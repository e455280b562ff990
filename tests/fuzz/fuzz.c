#include "fuzz.h"

#include "core/base/escape.h"

#include <stdio.h>
#include <stdlib.h>

void fuzz_fail(const char *condition, const char *file, int line)
{
    (void)fprintf(stderr, "%s:%d: broken promise: %s\n", file, line, condition);
    abort();
}

void fuzz_require_same(struct view left, struct view right, const char *file, int line)
{
    if (view_equal(left, right))
        return;
    struct buf both = {0};
    utf8_escape(&both, left, ESCAPE_LINE);
    buf_append_string(&both, "\n  must equal\n");
    utf8_escape(&both, right, ESCAPE_LINE);
    fuzz_fail(buf_string(&both), file, line);
}

struct view take_line(struct view *input)
{
    struct view line = {0};
    view_split(input, '\n', &line);
    return line;
}

struct view take_piece(struct view *input)
{
    struct view piece = view_slice(*input, 0, input->len ? 1 + (size_t)(input->data[0] & 7) : 0);
    *input = view_from(*input, piece.len);
    return piece;
}

/* Spelled out here, so that a mistake in utf8_is_hidden cannot excuse itself. */
bool is_harmless(struct view text)
{
    while (text.len) {
        uint32_t code = 0;
        text = view_from(text, utf8_decode(text, &code));
        bool control = (code < 0x20 && code != '\n' && code != '\t') || (code >= 0x7f && code <= 0x9f);
        bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
        if (code == UTF8_INVALID || control || reorders)
            return false;
    }
    return true;
}
