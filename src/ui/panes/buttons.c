#include "ui/panes/buttons.h"

#include "ui/panes/draft_commands.h"
#include "ui/panes/review.h"

#define BIT(button) (1U << (button))

static const struct {
    const char *label;
    const char *for_draft;
    uint8_t tone;
} buttons[] = {
    [BUTTON_ONCE] = {"[y approve]", "[y land]", TONE_GOOD},
    [BUTTON_GRANT] = {"[a grant]", "", TONE_WARNING},
    [BUTTON_REJECT] = {"[n reject]", "[n take back]", TONE_DANGER},
    [BUTTON_NOTE] = {"[n why…]", "[n why…]", TONE_DANGER},
    [BUTTON_ALL] = {"[y all]", "[y all]", TONE_WARNING},
};

static void buttons_open_diff(struct ui *ui, const char *unused)
{
    (void)unused;
    diff_view_open_draft(ui);
}

enum command { COMMAND_RESOLVE, COMMAND_DIFF, COMMAND_LAND, COMMAND_DROP };

static const struct {
    const char *label;
    void (*run)(struct ui *ui, const char *argument);
} commands[] = {
    [COMMAND_RESOLVE] = {"[/resolve]", draft_commands_resolve},
    [COMMAND_DIFF] = {"[PgDn diff]", buttons_open_diff},
    [COMMAND_LAND] = {"[/land]", draft_commands_land},
    [COMMAND_DROP] = {"[/drop]", draft_commands_drop},
};

static void buttons_run_command(struct ui *ui, size_t command)
{
    commands[command].run(ui, "");
}

static void buttons_add_command(struct ui *ui, struct line *line, struct area row, enum command command)
{
    size_t start = line->cells;
    line_add_string(line, STYLE_WITH(TONE_ACCENT, EMPHASIS_BOLD), commands[command].label);
    if (line->cells < row.width)
        mouse_offer(ui, (struct area){row.left + start, row.top, line->cells - start, row.height}, buttons_run_command,
                    command);
    line_add_string(line, STYLE(TONE_PLAIN), " ");
}

/* Sets a bit for each button that the request has, and for each that would count now. */
static void buttons_choose(unsigned *shown, unsigned *usable, const struct ui *ui, const struct request *request)
{
    const struct review *review = &ui->review;
    *shown = *usable = BIT(BUTTON_REJECT) | BIT(BUTTON_NOTE);
    *shown |= BIT(BUTTON_ONCE) | (json_string(request->json, "grant") && !request->whole ? BIT(BUTTON_GRANT) : 0);
    struct tally tally = json_string(request->json, "draft") ? draft_review_tally(ui, request) : (struct tally){0};
    if (tally.names_unseen)
        *shown |= BIT(BUTTON_ALL);
    if (!review->action_seen || tally.guarded_unseen || draft_review_is_void(ui, request))
        return;
    *usable |= BIT(BUTTON_ALL);
    if (!tally.names_unseen)
        *usable |= BIT(BUTTON_ONCE) | (review->grant_seen ? BIT(BUTTON_GRANT) : 0);
}

static void buttons_add_advice(struct line *line, bool of_draft, size_t width)
{
    static const char *const advice[][2] = {{" Click, or type it + Enter", "+ Enter"},
                                            {"+ Enter, or just type on", "+ Enter"}};
    for (size_t i = 0; i < COUNT_OF(advice[0]); i++) {
        if (line->cells + view_of(advice[of_draft][i]).len <= width) {
            line_add_string(line, STYLE(TONE_MUTED), advice[of_draft][i]);
            return;
        }
    }
}

void buttons_draw(struct ui *ui, struct grid *grid, struct area row, const struct request *request)
{
    struct review *review = &ui->review;
    unsigned shown;
    unsigned usable;
    buttons_choose(&shown, &usable, ui, request);
    if (row.left != review->buttons.left || row.top != review->buttons.top || (shown & ~review->button_set))
        review->buttons_ms = ui->now_ms;
    review->buttons = row;
    review->button_set = shown;
    AUTO_LINE struct line line = {0};
    for (size_t i = 0; i < COUNT_OF(buttons); i++) {
        if (!(shown & BIT(i)))
            continue;
        size_t start = line.cells;
        line_add_string(&line, usable & BIT(i) ? STYLE_WITH(buttons[i].tone, EMPHASIS_BOLD) : STYLE(TONE_MUTED),
                        request->whole ? buttons[i].for_draft : buttons[i].label);
        if (line.cells < row.width)
            mouse_offer_button(ui, (struct area){row.left + start, row.top, line.cells - start, row.height},
                               review_button_down, review_button_up, i);
        line_add_string(&line, STYLE(TONE_PLAIN), " ");
    }
    if (request->whole && draft_review_tally(ui, request).conflicts)
        buttons_add_command(ui, &line, row, COMMAND_RESOLVE);
    if (request->whole && !ui->areas[PANE_DIFF].height)
        buttons_add_command(ui, &line, row, COMMAND_DIFF);
    buttons_add_advice(&line, request->whole, row.width);
    grid_put(grid, row, 0, &line);
}

void buttons_draw_idle(struct ui *ui, struct grid *grid, struct area row)
{
    AUTO_LINE struct line line = {0};
    struct tally tally = selection_tally(&ui->scene.draft.changes, &ui->scene.draft);
    if (tally.conflicts)
        buttons_add_command(ui, &line, row, COMMAND_RESOLVE);
    if (tally.files || tally.picked || (ui->scene.draft.changes.summary && !tally.left_files))
        buttons_add_command(ui, &line, row, COMMAND_LAND);
    buttons_add_command(ui, &line, row, COMMAND_DROP);
    grid_put(grid, row, 0, &line);
}
