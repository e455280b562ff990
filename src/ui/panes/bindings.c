#include "ui/panes/bindings.h"

#include "ui/panes/conversation.h"
#include "ui/panes/help.h"
#include "ui/panes/pane.h"
#include "ui/panes/review.h"
#include "ui/panes/setup.h"
#include "ui/panes/slash.h"

static struct field *active_field(struct ui *ui)
{
    if (ui->picker.menu)
        return &ui->picker.filter;
    if (ui->setup.step != SETUP_OFF)
        return setup_field(ui);
    return ui->focus == PANE_APPROVALS && review_request(ui) ? &ui->answer : &ui->input;
}

static void binding_type(struct ui *ui, const struct press *press)
{
    struct field *field = active_field(ui);
    if (!field)
        return;
    ui->completion.dismissed = press->code == PRESS_PASTE;
    /* A command must be seen before it runs. */
    bool folding =
        press->code == PRESS_PASTE && field == &ui->input && !view_starts(buf_view(&field->composer.text), "!");
    if (folding ? !field_paste(field, press->text, ui->now_ms)
                : !field_press(field, press, ui->now_ms < ui->pasting_until_ms, ui->now_ms))
        string_replace(&ui->hint, "Not added: the input holds at most 4 MiB.");
}

/* False if the input should stay. Text that starts out of sight, in a folded paste, is never a command. */
static bool binding_submit(struct ui *ui, struct view text, bool folded)
{
    enum slash_outcome outcome = folded ? SLASH_NONE : slash_run(ui, text);
    if (outcome != SLASH_NONE)
        return outcome == SLASH_DONE;
    if (ui->question) {
        uint64_t number = 0;
        text = view_trim(text);
        if (view_to_number(text, &number) && number >= 1 && number <= ui->choices.count)
            text = view_of(ui->choices.items[number - 1]);
        cJSON *op = ui_send(ui, "respond");
        json_set_integer(op, "call", ui->question);
        json_set_view(op, "text", text);
        ui->question = 0;
    } else if (folded || !view_starts(text, "!")) {
        ui_prompt(ui, text);
    } else if (!scene_busy(&ui->scene)) {
        json_set_view(ui_send(ui, "command"), "command", view_trim(view_from(text, 1)));
    } else {
        string_replace(&ui->hint, "Your command can run once this work ends. Esc interrupts it.");
        return false;
    }
    return true;
}

static void binding_send(struct ui *ui)
{
    struct field *field = active_field(ui);
    struct view text = view_trim(buf_view(&field->composer.text));
    if (review_answer(ui, field) || !text.len || view_is(text, "!"))
        return;
    if (field == &ui->answer) {
        string_replace(&ui->hint, "Answer y, a, or n and a reason.");
        return;
    }
    AUTO_BUF struct buf whole = {0};
    composer_expand(&whole, &field->composer);
    /* A command may then give the focus to the pane that it is about. */
    ui->focus = PANE_CONVERSATION;
    if (!binding_submit(ui, buf_view(&whole),
                        composer_fold_at(&field->composer, buf_view(&field->composer.text)) != NULL))
        return;
    recall_add(ui, buf_view(&whole));
    composer_clear(&field->composer);
    ui->held = false;
}

static void new_line(struct ui *ui)
{
    binding_type(ui, &(struct press){.code = '\n'});
}

/* The gate drops queued prompts, so they return to the input. */
static void binding_interrupt(struct ui *ui)
{
    if (!scene_busy(&ui->scene)) {
        ui->focus = PANE_CONVERSATION;
        return;
    }
    ui_send(ui, "interrupt");
    AUTO_BUF struct buf text = {0};
    if (ui->input.composer.text.len)
        buf_append_byte(&text, '\n');
    strings_join(&text, &ui->queued, "\n");
    if (ui->queued.count)
        field_press(&ui->input, &(struct press){.code = PRESS_PASTE, .text = buf_view(&text)}, true, ui->now_ms);
    strings_free(&ui->queued);
}

static void binding_escape(struct ui *ui)
{
    bool idle = !scene_busy(&ui->scene);
    if (idle && ui->focus == PANE_DIFF && diff_view_shows_draft(ui)) {
        ui->focus = PANE_CONVERSATION;
        return;
    }
    if (idle && ui->rewind_armed)
        ui_send(ui, "rewind");
    ui->rewind_armed = idle && !ui->rewind_armed;
    if (ui->rewind_armed)
        string_replace(&ui->hint, "Press Esc again to rewind.");
    binding_interrupt(ui);
}

static void binding_cancel(struct ui *ui)
{
    struct field *field = active_field(ui);
    if (field && field->composer.text.len) {
        composer_clear(&field->composer);
    } else if (ui->quit_armed || json_get(ui->hello, "watch")) {
        ui_send(ui, "quit");
    } else if (scene_busy(&ui->scene)) {
        binding_interrupt(ui);
    } else {
        ui->quit_armed = true;
        string_replace(&ui->hint, "Press Ctrl-C again to quit.");
    }
}

static void next_pane(struct ui *ui)
{
    ui->focus = (enum pane_id)((ui->focus + 1) % PANE_COUNT);
    ui->pane_chosen = true;
}

static void next_mode(struct ui *ui)
{
    AUTO_STRINGS struct strings modes = {0};
    json_strings(&modes, ui->hello, "modes");
    size_t at = 0;
    while (at < modes.count && !json_is(ui->scene.run, "mode", modes.items[at]))
        at++;
    if (modes.count > 1)
        json_set_string(ui_send(ui, "mode"), "mode", modes.items[(at + 1) % modes.count]);
    else
        string_replace(&ui->hint, "Policy permits no other mode.");
}

/* With the draft's request, the conversation, the request and the diff page as one document. */
static enum pane_id binding_draft_pane(struct ui *ui, bool down)
{
    bool reading = ui->focus == PANE_CONVERSATION && ui->held;
    if (ui->focus == PANE_BOUNDARIES || reading)
        return ui->focus;
    if (down && ui->review.visible && ui->review.text.first < approvals_overflow(ui))
        return PANE_APPROVALS;
    if (ui->areas[PANE_DIFF].height && (down || !diff_view_at_top(ui)))
        return PANE_DIFF;
    if (down)
        diff_view_open_draft(ui);
    else if (ui->focus == PANE_APPROVALS)
        return PANE_APPROVALS;
    else
        ui->focus = PANE_CONVERSATION;
    return ui->focus;
}

/* While a request waits, the scrolling keys serve it unless the person has picked another pane. */
static enum pane_id scrolled_pane(struct ui *ui, bool down)
{
    const struct request *request = review_request(ui);
    const struct review *review = &ui->review;
    if (!request || request->whole || (ui->pane_chosen && ui->focus != PANE_APPROVALS))
        return ui->focus;
    size_t hidden = approvals_overflow(ui);
    if (changeset_is_empty(&request->changes))
        return hidden ? PANE_APPROVALS : PANE_CONVERSATION;
    bool text_first = down ? review->text.first < hidden : diff_view_at_top(ui);
    return text_first ? PANE_APPROVALS : PANE_DIFF;
}

static void binding_scroll(struct ui *ui, bool down, bool page)
{
    if (review_request(ui) && !review_draft_request(ui) && !ui->review.visible && !diff_view_is_full(ui))
        return;
    bool paging_draft = page && review_draft_request(ui) && !diff_view_is_full(ui);
    enum pane_id pane = paging_draft ? binding_draft_pane(ui, down) : scrolled_pane(ui, down);
    size_t height = ui->areas[pane].height;
    int rows = page && height > 2 ? (int)height - 2 : 1;
    if (height)
        panes[pane]->scroll(ui, down ? rows : -rows);
}

static void binding_step(struct ui *ui, bool down)
{
    bool typing = ui->focus == PANE_CONVERSATION;
    if (typing && field_move_row(&ui->input, down, ui->input_width))
        return;
    if (!typing || (review_request(ui) && !review_draft_request(ui)) || !recall_step(ui, down))
        binding_scroll(ui, down, false);
}

static void binding_up(struct ui *ui)
{
    binding_step(ui, false);
}

static void binding_down(struct ui *ui)
{
    binding_step(ui, true);
}

static void page_up(struct ui *ui)
{
    binding_scroll(ui, false, true);
}

static void page_down(struct ui *ui)
{
    binding_scroll(ui, true, true);
}

static void binding_probe(struct ui *ui)
{
    ui_send(ui, "probe");
}

static void binding_suspend(struct ui *ui)
{
    ui_send(ui, "suspend");
}

static void binding_repaint(struct ui *ui)
{
    ui->repaint = true;
}

static void binding_help(struct ui *ui)
{
    if (active_field(ui) != &ui->input || ui->input.composer.text.len)
        binding_type(ui, &(struct press){.code = '?'});
    else
        help_open(ui);
}

#define IN_PANE(pane) (1U << (pane))
enum { IN_PANES = IN_PANE(PANE_COUNT) - 1, IN_SETUP = IN_PANE(PANE_COUNT), ANYWHERE = IN_PANES | IN_SETUP };

static const struct binding {
    uint32_t code;
    bool alt;
    unsigned where;
    void (*command)(struct ui *ui);
    const char *label;
    const char *help;
} bindings[] = {
    {'\r', false, IN_PANES, binding_send, "Enter", "send; start with ! to run a command"},
    {'\n', false, IN_PANES, new_line, "Ctrl-J", "new line"},
    {'\r', true, IN_PANES, new_line, NULL, NULL},
    {'\t', false, IN_PANES, next_pane, "Tab", "complete a name, else next pane"},
    {PRESS_BACK_TAB, false, IN_PANES, next_mode, "Shift-Tab", "next mode"},
    {PRESS_UP, false, IN_PANES, binding_up, "↑ ↓", "earlier prompts; in other panes, scroll"},
    {PRESS_DOWN, false, IN_PANES, binding_down, NULL, NULL},
    {PRESS_PAGE_UP, false, IN_PANES, page_up, "PgUp PgDn", "scroll"},
    {PRESS_PAGE_DOWN, false, IN_PANES, page_down, NULL, NULL},
    {CONTROL('R'), false, IN_PANES, recall_search, "Ctrl-R", "search earlier prompts"},
    {CONTROL('G'), false, IN_PANES, recall_edit, "Ctrl-G", "edit the input in $VISUAL or $EDITOR"},
    {CONTROL('O'), false, IN_PANES, conversation_fold_all, "Ctrl-O", "expand folded output"},
    {'o', true, IN_PANES, conversation_fold_last, "Alt-O", "expand or fold one item"},
    {CONTROL('N'), false, IN_PANES, review_next, "Ctrl-N", "next waiting request"},
    {CONTROL('P'), false, IN_PANE(PANE_BOUNDARIES), binding_probe, "Ctrl-P", "in Boundaries, probe again"},
    {PRESS_ESCAPE, false, IN_PANES, binding_escape, "Esc", "interrupt; twice to rewind"},
    {CONTROL('C'), false, ANYWHERE, binding_cancel, "Ctrl-C", "clear the input; twice to quit"},
    {CONTROL('Z'), false, ANYWHERE, binding_suspend, "Ctrl-Z", "suspend"},
    {CONTROL('L'), false, ANYWHERE, binding_repaint, "Ctrl-L", "paint afresh"},
    {'?', false, IN_PANES, binding_help, "?", "all keys and commands"},
};

void bindings_add_help(cJSON *menu)
{
    for (size_t i = 0; i < COUNT_OF(bindings); i++)
        if (bindings[i].label)
            help_add(menu, bindings[i].label, bindings[i].help);
}

static bool is_first_to_learn(const struct binding *binding)
{
    static const uint32_t codes[] = {'\r', '\n', '\t', PRESS_BACK_TAB, PRESS_ESCAPE, CONTROL('C'), '?'};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (binding->code == codes[i])
            return binding->label != NULL;
    return false;
}

void bindings_describe(struct lines *out)
{
    for (size_t i = 0; i < COUNT_OF(bindings); i++) {
        if (!is_first_to_learn(&bindings[i]))
            continue;
        struct line *row = lines_add(out);
        line_format(row, STYLE(TONE_ACCENT), "%-12s", bindings[i].label);
        line_add_string(row, STYLE(TONE_MUTED), bindings[i].help);
    }
}

void ui_press(struct ui *ui, const struct press *press, int64_t now_ms)
{
    ui->now_ms = now_ms;
    ui->dirty = true;
    if (mouse_press(ui, press))
        return;
    ui->quit_armed &= press->code == CONTROL('C');
    ui->rewind_armed &= press->code == PRESS_ESCAPE;
    string_replace(&ui->hint, NULL);
    if (press->code == PRESS_PASTE)
        ui->pasting_until_ms = now_ms + PASTE_SHADOW_MS;
    if (ui->picker.menu && press->code != CONTROL('Z')) {
        if (!picker_press(ui, press))
            binding_type(ui, press);
        return;
    }
    if (diff_view_press(ui, press))
        return;
    if (ui->setup.step == SETUP_OFF && conversation_press(ui, press))
        return;
    if (ui->setup.step == SETUP_OFF && completion_press(ui, press))
        return;
    if (ui->focus == PANE_BOUNDARIES && boundaries_press(ui, press))
        return;
    unsigned here = ui->setup.step == SETUP_OFF ? IN_PANE(ui->focus) : IN_SETUP;
    for (size_t i = 0; i < COUNT_OF(bindings); i++) {
        if (bindings[i].code == press->code && bindings[i].alt == press->alt && (bindings[i].where & here)) {
            bindings[i].command(ui);
            return;
        }
    }
    if (here != IN_SETUP || !setup_press(ui, press))
        binding_type(ui, press);
}
