#include "ui/panes/picker.h"

#include "ui/panes/themes.h"
#include "ui/text/wrap.h"

enum { PAGE_ROWS = 10, DETAIL_ROWS = 3 };

void picker_close(struct picker *picker)
{
    json_free_variable(&picker->menu);
    composer_free(&picker->filter.composer);
    *picker = (struct picker){0};
}

void picker_open(struct picker *picker, cJSON *menu)
{
    picker_close(picker);
    picker->menu = menu;
}

static bool holds_caseless(const char *text, const char *part)
{
    struct view whole = view_of(text);
    size_t len = view_of(part).len;
    for (size_t at = 0; at + len <= whole.len; at++)
        if (view_is_caseless(view_slice(whole, at, at + len), part))
            return true;
    return false;
}

/* `item` or the first after it that the filter lets through, or NULL. */
static const cJSON *match_from(const struct picker *picker, const cJSON *item)
{
    const char *filter = buf_string(&picker->filter.composer.text);
    while (item && !holds_caseless(json_text(item, "label"), filter) &&
           !holds_caseless(json_text(item, "detail"), filter))
        item = item->next;
    return item;
}

static const cJSON *first_match(const struct picker *picker)
{
    const cJSON *items = json_array(picker->menu, "items");
    return match_from(picker, items ? items->child : NULL);
}

/* Brings the choice within the matches, and returns its item, or NULL if there is none. */
const cJSON *picker_chosen(struct picker *picker)
{
    const cJSON *item = first_match(picker);
    size_t at = 0;
    for (const cJSON *next; item && at < picker->choice && (next = match_from(picker, item->next)); at++)
        item = next;
    picker->choice = at;
    return item;
}

static void picker_choose(struct ui *ui)
{
    const cJSON *item = picker_chosen(&ui->picker);
    AUTO_JSON cJSON *menu = ui->picker.menu;
    (void)menu; /* keeps `item` alive */
    ui->picker.menu = NULL;
    picker_close(&ui->picker);
    if (json_array(item, "items"))
        picker_open(&ui->picker, json_copy(item));
    else if (json_get(item, "recall"))
        recall_choose(ui, (size_t)json_integer(item, "recall", 0));
    else if (json_get(item, "op"))
        ui_send_op(ui, json_copy(json_get(item, "op")));
}

bool picker_press(struct ui *ui, const struct press *press)
{
    struct picker *picker = &ui->picker;
    size_t step = press->code == PRESS_PAGE_UP || press->code == PRESS_PAGE_DOWN ? PAGE_ROWS : 1;
    if (press->code == '\r' || press->code == '\n') {
        picker_choose(ui);
    } else if (press->code == PRESS_ESCAPE || press->code == CONTROL('C')) {
        picker_close(picker);
    } else if (press->code == PRESS_UP || press->code == PRESS_PAGE_UP || press->code == PRESS_BACK_TAB) {
        picker->choice = size_less(picker->choice, step);
    } else if (press->code == PRESS_DOWN || press->code == PRESS_PAGE_DOWN || press->code == '\t' ||
               press->code == CONTROL('R')) {
        picker->choice += step;
        picker_chosen(picker);
    } else {
        picker->choice = 0;
        return false;
    }
    return true;
}

/* A click selects an item, and a click on the selected one chooses it. */
static void picker_click(struct ui *ui, size_t item)
{
    if (ui->picker.menu && ui->picker.choice == item)
        picker_choose(ui);
    else
        ui->picker.choice = item;
    ui->clickables.count = 0;
}

static void draw_items(struct ui *ui, struct grid *grid, struct area area)
{
    const struct picker *picker = &ui->picker;
    size_t first = size_less(picker->choice + 1, area.height);
    size_t at = 0;
    for (const cJSON *item = first_match(picker); item && at < first + area.height;
         item = match_from(picker, item->next), at++) {
        if (at < first)
            continue;
        AUTO_LINE struct line row = {0};
        bool chosen = at == picker->choice;
        line_format(&row, STYLE(chosen ? TONE_FOCUS : TONE_PLAIN), "%s %s  ", chosen ? "▸" : " ",
                    json_text(item, "label"));
        line_add_string(&row, STYLE(TONE_MUTED), json_text(item, "detail"));
        grid_put(grid, area, at - first, &row);
        mouse_offer(ui, (struct area){area.left, area.top + at - first, area.width, 1}, picker_click, at);
    }
}

static void draw_text(struct grid *grid, struct area area, const char *text)
{
    AUTO_LINES struct lines rows = {0};
    wrap_text(&rows, STYLE(TONE_MUTED), view_of(text), &(struct wrap){.width = area.width});
    grid_put_rows(grid, area, &rows, 0);
}

void picker_draw(struct ui *ui, struct grid *grid, struct area area)
{
    struct picker *picker = &ui->picker;
    const cJSON *chosen = picker_chosen(picker);
    AUTO_LINE struct line title = {0};
    line_format(&title, STYLE(TONE_FOCUS), " %s ", json_text(picker->menu, "title"));
    grid_frame(grid, area, STYLE(TONE_ACCENT));
    grid_put(grid, area_inset(area, 1, 0), 0, &title);
    area = area_inset(area, 2, 1);

    const char *verb = json_string(picker->menu, "verb");
    size_t count = 0;
    for (const cJSON *item = first_match(picker); item; item = match_from(picker, item->next))
        count++;
    AUTO_FREE char *enter =
        string_equal(verb, "closes") ? string_copy("or") : string_format("%s ·", verb ? verb : "chooses");
    AUTO_LINE struct line keys = {0};
    line_format(&keys, STYLE(TONE_MUTED), "%zu of %zu · ↑ ↓ move · Enter %s Esc closes",
                size_min(picker->choice + 1, count), count, enter);
    grid_put(grid, area_take_bottom(&area, 1), 0, &keys);
    field_draw(&picker->filter, grid, area_take_top(&area, 1), "Type to narrow the list", true);
    if (!chosen) {
        draw_text(grid, area, picker->filter.composer.text.len ? "Nothing matches." : json_text(picker->menu, "empty"));
        return;
    }
    if (json_string(chosen, "note"))
        draw_text(grid, area_take_bottom(&area, DETAIL_ROWS), json_text(chosen, "note"));
    if (json_string(chosen, "theme"))
        themes_draw_sample(grid, &area);
    draw_items(ui, grid, area);
}
