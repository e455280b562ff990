/* Targets for all that reaches a terminal, or comes from one. */
#include "fuzz.h"

#include "core/base/escape.h"
#include "ui/panes/ui.h"
#include "ui/text/markdown.h"
#include "ui/text/transcript.h"
#include "ui/text/wrap.h"

#include <locale.h>

/* Without this, all text beyond ASCII would be escaped before it was laid out. */
static void use_unicode(void)
{
    if (cells_are_ascii())
        REQUIRE(setlocale(LC_CTYPE, "C.UTF-8") || setlocale(LC_CTYPE, "en_US.UTF-8"));
}

static void trace_line(struct buf *trace, const struct line *line)
{
    struct view text = buf_view(&line->text);
    REQUIRE(is_harmless(text) && !view_count_byte(text, '\n') && !view_count_byte(text, '\t'));
    size_t covered = 0;
    for (size_t i = 0; i < line->span_count; i++) {
        REQUIRE(line->spans[i].start == covered);
        covered = line->spans[i].end;
    }
    REQUIRE(covered == text.len);
    buf_append(trace, text);
    buf_append_byte(trace, '\n');
}

static void trace_lines(struct buf *trace, const struct lines *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        trace_line(trace, &lines->items[i]);
}

static void trace_output(struct buf *trace, struct view input, bool in_pieces)
{
    AUTO_TRANSCRIPT struct transcript transcript = {0};
    while (in_pieces && input.len)
        transcript_add(&transcript, take_piece(&input));
    transcript_add(&transcript, input);
    for (size_t i = 0; i < transcript_count(&transcript); i++)
        trace_line(trace, transcript_line(&transcript, i));
}

static void trace_presses(struct buf *trace, struct view input, bool in_pieces)
{
    struct keyboard keyboard = {0};
    while (input.len) {
        buf_append(&keyboard.bytes, in_pieces ? take_piece(&input) : input);
        input.len = in_pieces ? input.len : 0;
        for (struct press press; keyboard_next(&keyboard, &press, false);) {
            buf_format(trace, "(%x %d %zu %zu)", (unsigned)press.code, press.alt, press.column, press.row);
            buf_append(trace, press.text);
        }
    }
    keyboard_free(&keyboard);
}

void fuzz_terminal(struct view input)
{
    use_unicode();
    AUTO_BUF struct buf whole = {0};
    AUTO_BUF struct buf split = {0};
    trace_output(&whole, input, false);
    trace_output(&split, input, true);
    trace_presses(&whole, input, false);
    trace_presses(&split, input, true);
    REQUIRE_SAME(buf_view(&whole), buf_view(&split));

    AUTO_BUF struct buf escaped = {0};
    AUTO_LINES struct lines rows = {0};
    utf8_escape(&escaped, input, ESCAPE_LINE);
    REQUIRE(is_harmless(buf_view(&escaped)) && !view_count_byte(buf_view(&escaped), '\n'));
    wrap_text(&rows, (struct style){0}, input, &(struct wrap){.width = input.len % 40, .mode = WRAP_WORDS});
    trace_lines(&whole, &rows);
}

void fuzz_markdown(struct view input)
{
    use_unicode();
    size_t width = 1 + input.len % 60;
    AUTO_LINES struct lines rows = {0};
    AUTO_MARKDOWN struct markdown streamed = {0};
    markdown_render(&rows, input, width);
    for (size_t third = 1; third <= 3; third++)
        markdown_update(&streamed, view_slice(input, 0, input.len * third / 3), width);
    AUTO_BUF struct buf whole = {0};
    AUTO_BUF struct buf split = {0};
    trace_lines(&whole, &rows);
    trace_lines(&split, &streamed.lines);
    REQUIRE_SAME(buf_view(&whole), buf_view(&split));

    AUTO_STRINGS struct strings codes = {0};
    AUTO_STRINGS struct strings languages = {0};
    markdown_code_blocks(&codes, &languages, input);
    REQUIRE(codes.count == languages.count);
}

static void receive(struct ui *ui, struct view line)
{
    struct view text = {0};
    AUTO_JSON cJSON *event = NULL;
    view_split(&line, '\f', &text);
    if (json_parse_object(&event, text, NULL) && json_string(event, "type"))
        ui_receive(ui, event, line);
}

/* A line is an event, with its body after a form feed; or "=" and two bytes that give a new size; or else keys. */
void fuzz_screen(struct view input)
{
    use_unicode();
    AUTO_UI struct ui ui = {0};
    AUTO_GRID struct grid grid = {0};
    struct keyboard keyboard = {0};
    size_t width = 60;
    size_t height = 16;
    for (int64_t now_ms = 1000; input.len && now_ms <= 24000; now_ms += 1000) {
        struct view line = take_line(&input);
        if (view_starts(line, "{")) {
            receive(&ui, line);
        } else if (line.len == 3 && line.data[0] == '=') {
            width = (size_t)(line.data[1] & 127);
            height = (size_t)(line.data[2] & 31);
        } else {
            buf_append(&keyboard.bytes, line);
        }
        for (struct press press; keyboard_next(&keyboard, &press, true);)
            ui_press(&ui, &press, now_ms);
        AUTO_BUF struct buf shown = {0};
        grid_reset(&grid, width, height);
        ui_draw(&ui, &grid, now_ms);
        grid_write(&shown, &grid);
        REQUIRE(is_harmless(buf_view(&shown)));
    }
    keyboard_free(&keyboard);
}
