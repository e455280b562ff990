#include "support/rows.h"

#include "core/base/escape.h"
#include "ui/text/cells.h"

#include <locale.h>

int use_unicode(void **state)
{
    return setlocale(LC_CTYPE, "C.UTF-8") || setlocale(LC_CTYPE, "en_US.UTF-8") ? 0 : -1;
}

int use_ascii(void **state)
{
    return setlocale(LC_CTYPE, "C") ? 0 : -1;
}

void awkward_text(struct buf *out, uint64_t *seed, size_t count)
{
    /* clang-format off */
    static const char *const pieces[] = {
        "a", "word", " ", " ", "    ", "\n", "\n", "\n\n", "\t", "\r", "\r\n", "\b", "\\", "\x7f", "",
        "# ", "- ", "1. ", "> ", "```", "\n```\n", "`", "**", "_", "[", "](x)", "- [x] ", "---", "&amp;", "<b>",
        "\x1b", "\x1b[31m", "\x1b[0m", "\x1b[2J", "\x1b]0;t\a", "\x1b[38;2;1", ";5", "m", "\xc2\x9b", "\xff", "\xe6\x97",
        "日本", "é", "\u0301", "\u200d", "\ufe0f", "\u200b", "\U000e0041", "👩", "🏽", "🇳", "\u0600",
    };
    /* clang-format on */
    while (count--) {
        const char *piece = pieces[seeded_below(seed, COUNT_OF(pieces))];
        buf_append(out, *piece ? view_of(piece) : VIEW("\0"));
    }
}

void assert_sound(const struct line *line, size_t width)
{
    AUTO_BUF struct buf escaped = {0};
    utf8_escape(&escaped, buf_view(&line->text), ESCAPE_LINE);
    assert_string_equal(buf_string(&escaped), buf_string(&line->text));
    size_t end = 0;
    size_t cells = 0;
    for (size_t i = 0; i < line->span_count; i++) {
        assert_int_equal(line->spans[i].start, end);
        assert_true(line->spans[i].end > end);
        end = line->spans[i].end;
        cells += cells_of(line_span_text(line, i));
    }
    assert_int_equal(end, line->text.len);
    assert_int_equal(cells, line->cells);
    assert_in_range(cells, 0, size_max(width, CLUSTER_MAX_CELLS));
}

void assert_same_line(const struct line *left, const struct line *right)
{
    assert_string_equal(buf_string(&left->text), buf_string(&right->text));
    assert_int_equal(left->span_count, right->span_count);
    for (size_t i = 0; i < left->span_count; i++)
        assert_true(left->spans[i].end == right->spans[i].end &&
                    style_equal(left->spans[i].style, right->spans[i].style));
}

struct style style_at(const struct line *line, const char *part)
{
    assert_contains(buf_string(&line->text), part);
    return line->spans[line_span_at(line, view_find(buf_view(&line->text), view_of(part)))].style;
}
