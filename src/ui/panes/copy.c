#include "ui/panes/copy.h"

#include "core/base/base64.h"
#include "core/base/escape.h"
#include "core/base/utf8.h"
#include "ui/panes/menu.h"
#include "ui/text/markdown.h"
#include "ui/view/wording.h"

static size_t count_lines(struct view text)
{
    return view_count_byte(text, '\n') + !view_ends(text, "\n");
}

static void copy_offer(cJSON *menu, const char *name, struct view text)
{
    size_t lines = count_lines(text);
    struct view first = view_trim(text);
    first = view_slice(first, 0, view_find_byte(first, '\n'));
    AUTO_FREE char *label = string_format("%-16s %4zu line%-1s", name, lines, wording_plural(lines));
    AUTO_FREE char *detail = view_copy(view_slice(first, 0, utf8_floor(first, size_min(first.len, 200))));
    json_set_view(menu_set_op(menu_add(menu, label, detail), "copy"), "text", text);
}

static struct view last_answer(const struct story *story)
{
    for (size_t i = story->count; i--;)
        if (story->entries[i].kind == ENTRY_ANSWER && view_trim(buf_view(&story->entries[i].text)).len)
            return buf_view(&story->entries[i].text);
    return VIEW("");
}

void copy_answer(struct ui *ui, const char *argument)
{
    (void)argument;
    struct view answer = last_answer(&ui->scene.story);
    if (!answer.len) {
        string_replace(&ui->hint, "There is no answer to copy yet.");
        return;
    }
    AUTO_STRINGS struct strings codes = {0};
    AUTO_STRINGS struct strings languages = {0};
    markdown_code_blocks(&codes, &languages, answer);
    if (!codes.count) {
        json_set_view(ui_send(ui, "copy"), "text", answer);
        return;
    }
    cJSON *menu = menu_new("Copy", NULL);
    json_set_string(menu, "verb", "copies");
    copy_offer(menu, "The whole answer", answer);
    for (size_t i = 0; i < codes.count; i++) {
        AUTO_FREE char *name = string_format("Code %zu %s", i + 1, languages.items[i]);
        copy_offer(menu, name, view_of(codes.items[i]));
    }
    picker_open(&ui->picker, menu);
}

void copy_encode(struct ui *ui, struct buf *out, const cJSON *op)
{
    AUTO_BUF struct buf text = {0};
    struct view rest = view_of(json_text(op, "text"));
    for (size_t end; (end = view_find(rest, VIEW("\r\n"))) != NOT_FOUND; rest = view_from(rest, end + 2)) {
        utf8_escape(&text, view_slice(rest, 0, end), ESCAPE_TEXT);
        buf_append_byte(&text, '\n');
    }
    utf8_escape(&text, rest, ESCAPE_TEXT);
    buf_append_string(out, "\033]52;c;");
    base64_encode(out, buf_view(&text));
    buf_append_byte(out, '\a');
    size_t lines = count_lines(buf_view(&text));
    AUTO_FREE char *hint = string_format("Sent %zu line%s to the terminal's clipboard.", lines, wording_plural(lines));
    string_replace(&ui->hint, hint);
    ui->dirty = true;
}
