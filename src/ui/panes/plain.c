#include "ui/panes/plain.h"

#include "ui/panes/plain_pages.h"
#include "ui/panes/review.h"
#include "ui/panes/setup.h"

#include <stdlib.h>

enum { ECHOED_BYTES = 4096 };

void plain_free(struct plain *plain)
{
    paper_free(&plain->paper);
    json_free_variable(&plain->menu);
    composer_free(&plain->reply.composer);
    buf_free(&plain->echoed);
    free(plain->settings);
}

static struct field *field_of(struct plain *plain, struct ui *ui)
{
    if (plain->menu || ui->setup.step == SETUP_CHOICE)
        return &plain->reply;
    return ui->setup.step == SETUP_OFF ? &ui->input : setup_field(ui);
}

static bool plain_is_asking(const struct ui *ui)
{
    return review_request(ui) && !review_is_read_only(ui) && ui->review.visible && !ui->review.answered;
}

/* NULL while there is nothing to ask for. */
static const char *label_of(const struct plain *plain, const struct ui *ui)
{
    static const char *const steps[] = {
        [SETUP_CHOICE] = "Number> ", [SETUP_URL] = "Base URL> ", [SETUP_MODEL] = "Model id, or Enter for the list> "};
    if (plain->menu)
        return "Number, or Enter to close> ";
    if (ui->setup.step != SETUP_OFF)
        return steps[ui->setup.step];
    if (plain_is_asking(ui))
        return review_request(ui)->whole ? "Draft> " : "Answer> ";
    return ui->question ? "Reply> " : scene_busy(&ui->scene) ? NULL : "> ";
}

/* Types on where the line has only grown, rubs out one character as a terminal would, and else starts a new line. */
static void plain_echo(struct plain *plain, struct ui *ui)
{
    struct paper *paper = &plain->paper;
    struct view typed = buf_view(&field_of(plain, ui)->composer.text);
    const char *label = label_of(plain, ui);
    if (!typed.len && paper->open != OPEN_INPUT && (!label || plain->awaiting))
        return;
    AUTO_LINE struct line line = {0};
    line_add_string(&line, STYLE(TONE_PLAIN), label ? label : "> ");
    if (typed.len > ECHOED_BYTES)
        line_format(&line, STYLE(TONE_PLAIN), "[%zu KiB of text] ", typed.len / 1024);
    else
        line_add_prose(&line, STYLE(TONE_PLAIN), typed);
    struct view text = buf_view(&line.text);
    const char *before = buf_string(&plain->echoed);
    bool open = paper->open == OPEN_INPUT;
    AUTO_LINE struct line news = {0};
    if (open && view_starts(text, before)) {
        line_extend_part(&news, &line, plain->echoed.len, text.len);
    } else if (open && text.len + 1 == plain->echoed.len && view_starts(view_of(before), buf_string(&line.text))) {
        buf_append_string(&paper->out, "\b \b");
    } else {
        paper_end_line(paper);
        line_extend(&news, &line);
    }
    paper_put(paper, &news);
    paper->open = OPEN_INPUT;
    buf_truncate(&plain->echoed, 0);
    buf_append(&plain->echoed, text);
}

static void print_settings(struct plain *plain, const struct ui *ui)
{
    const cJSON *run = ui->scene.run;
    AUTO_FREE char *text =
        string_format("Holdfast: model %s, %s mode%s. /help lists the commands.", json_text(run, "model"),
                      json_text(run, "mode"), ui->scene.direct ? ", commands write directly" : "");
    if (!json_string(run, "model") || string_equal(text, plain->settings))
        return;
    string_replace(&plain->settings, text);
    paper_say(&plain->paper, "%s", text);
}

static void print_choices(struct paper *paper, const struct ui *ui)
{
    AUTO_LINES struct lines rows = {0};
    setup_list(&rows, ui);
    paper_say(paper, "Welcome to Holdfast. No model is configured. Choose a provider, or the demo.");
    paper_rows(paper, &rows);
}

static void take_menu(struct plain *plain, struct ui *ui)
{
    json_free_variable(&plain->menu);
    composer_clear(&plain->reply.composer);
    if (plain_list(&plain->paper, ui->picker.menu))
        plain->menu = json_copy(ui->picker.menu);
    picker_close(&ui->picker);
    ui->review.visible = false;
}

void plain_draw(struct plain *plain, struct ui *ui, int64_t now_ms)
{
    struct paper *paper = &plain->paper;
    size_t before = paper->out.len;
    bool typing = field_of(plain, ui)->composer.text.len > 0;
    ui->dirty = false;
    print_settings(plain, ui);
    paper_tell(paper, &ui->scene.story, ui->scene.turn_running, typing || plain_is_asking(ui) || plain->menu);
    if (ui->hint && !string_equal(ui->hint, ui->scene.error))
        paper_say(paper, "%s", ui->hint);
    string_replace(&ui->hint, NULL);
    if (ui->setup.step == SETUP_CHOICE && plain->step != SETUP_CHOICE)
        print_choices(paper, ui);
    plain->step = ui->setup.step;
    if (ui->picker.menu)
        take_menu(plain, ui);
    if (review_request(ui) && !ui->review.visible && !ui->review.answered && !plain->menu)
        plain_request(paper, ui, !review_is_read_only(ui), now_ms);
    if (ui->detached && !plain->detached)
        paper_say(paper, "The run has ended. Ctrl-C leaves.");
    plain->detached = ui->detached;
    plain->awaiting &= paper->out.len == before;
    plain_echo(plain, ui);
}

static bool number_within(size_t *index, struct plain *plain, size_t count)
{
    uint64_t number;
    bool valid = view_to_number(view_trim(buf_view(&plain->reply.composer.text)), &number) && number && number <= count;
    composer_clear(&plain->reply.composer);
    if (valid)
        *index = (size_t)number - 1;
    else
        paper_say(&plain->paper, "Type a number from 1 to %zu.", count);
    return valid;
}

static void plain_choose(struct plain *plain, struct ui *ui, const struct press *enter)
{
    size_t index;
    if (!plain->reply.composer.text.len) {
        json_free_variable(&plain->menu);
    } else if (number_within(&index, plain, (size_t)cJSON_GetArraySize(json_array(plain->menu, "items")))) {
        picker_open(&ui->picker, plain->menu);
        plain->menu = NULL;
        ui->picker.choice = index;
        picker_press(ui, enter);
    }
}

static void plain_submit(struct plain *plain, struct ui *ui, const struct press *enter)
{
    struct view line = view_trim(buf_view(&ui->input.composer.text));
    /* A prompt may be begun before the draft's request appears, and review.c still refuses an early answer. */
    bool early =
        plain_is_asking(ui) && !review_request(ui)->whole && ui->input.begun_ms < ui->review.shown_ms + REVIEW_DELAY_MS;
    if (line.len && early) {
        paper_say(&plain->paper, "Discarded: begun before the request could be read. Type it again.");
    } else if (!plain_page(&plain->paper, ui, line)) {
        free(plain->paper.typed);
        plain->paper.typed = view_copy(line);
        ui->completion.dismissed = true;
        ui_press(ui, enter, ui->now_ms);
    }
    composer_clear(&ui->input.composer);
}

static void enter_line(struct plain *plain, struct ui *ui)
{
    const struct press enter = {.code = '\r'};
    AUTO_LINES struct lines choices = {0};
    if (plain->paper.open == OPEN_INPUT)
        paper_end_line(&plain->paper);
    if (plain->menu) {
        plain_choose(plain, ui, &enter);
    } else if (ui->setup.step == SETUP_OFF) {
        plain_submit(plain, ui, &enter);
    } else {
        setup_list(&choices, ui);
        if (ui->setup.step != SETUP_CHOICE || number_within(&ui->setup.choice, plain, choices.count))
            setup_press(ui, &enter);
    }
    plain->awaiting = cJSON_GetArraySize(ui->outbox) > 0;
}

static void plain_cancel(struct plain *plain, struct ui *ui, const struct press *press)
{
    struct composer *composer = &field_of(plain, ui)->composer;
    paper_end_line(&plain->paper);
    if (composer->text.len)
        composer_clear(composer);
    else if (plain->menu)
        json_free_variable(&plain->menu);
    else if (ui->setup.step == SETUP_URL || ui->setup.step == SETUP_MODEL)
        setup_press(ui, &(struct press){.code = PRESS_ESCAPE});
    else
        ui_press(ui, press, ui->now_ms);
}

/* The caret stays at the end of the line, so only these keys edit. */
static bool plain_press_edits(const struct press *press)
{
    uint32_t code = press->code;
    return code == PRESS_PASTE || code == CONTROL('H') || code == CONTROL('U') || code == CONTROL('W') ||
           (code >= ' ' && code < PRESS_UP && !press->alt);
}

void plain_press(struct plain *plain, struct ui *ui, const struct press *press, int64_t now_ms)
{
    struct field *field = field_of(plain, ui);
    bool pasting = now_ms < ui->pasting_until_ms;
    ui->now_ms = now_ms;
    ui->dirty = true;
    ui->quit_armed &= press->code == CONTROL('C');
    plain->awaiting = false;
    if (press->code == PRESS_PASTE)
        ui->pasting_until_ms = now_ms + PASTE_SHADOW_MS;
    if (press->code == '\r' || press->code == '\n') {
        plain_echo(plain, ui);
        enter_line(plain, ui);
    } else if (press->code == CONTROL('C') || (press->code == PRESS_ESCAPE && scene_busy(&ui->scene))) {
        plain_cancel(plain, ui, press);
    } else if (press->code == CONTROL('Z') || (press->code == CONTROL('D') && !field->composer.text.len)) {
        paper_end_line(&plain->paper);
        ui_send(ui, press->code == CONTROL('Z') ? "suspend" : "quit");
        plain->awaiting = true;
    } else if (plain_press_edits(press)) {
        if (!field_press(field, press, pasting, now_ms))
            string_replace(&ui->hint, "Not added: the input holds at most 4 MiB.");
        plain_echo(plain, ui);
    }
}
