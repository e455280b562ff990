#include "ui/panes/setup.h"

#include "ui/text/wrap.h"

#include <stdlib.h>

/* These stand between the providers that are ready to use and those that lack a key. */
enum { CHOICE_DEMO, CHOICE_URL, FIXED_CHOICES };
enum { CARD_WIDTH = 72, NAME_CELLS = 18, NOTE_ROWS = 3 };

static size_t choice_count(const struct ui *ui)
{
    return FIXED_CHOICES + (size_t)cJSON_GetArraySize(json_array(ui->hello, "offers"));
}

static bool lacks_key(const cJSON *offer)
{
    return *json_text(offer, "key_variable") && !json_true(offer, "key_set") && !json_true(offer, "local");
}

static size_t row_of(const struct ui *ui, size_t fixed)
{
    const cJSON *offers = json_array(ui->hello, "offers");
    for (const cJSON *offer = offers ? offers->child : NULL; offer && !lacks_key(offer); offer = offer->next)
        fixed++;
    return fixed;
}

/* NULL for a fixed choice. */
static const cJSON *offer_of(const struct ui *ui, size_t choice)
{
    if (choice == row_of(ui, CHOICE_DEMO) || choice == row_of(ui, CHOICE_URL))
        return NULL;
    size_t index = choice < row_of(ui, CHOICE_DEMO) ? choice : choice - FIXED_CHOICES;
    return cJSON_GetArrayItem(json_array(ui->hello, "offers"), (int)index);
}

void setup_open(struct ui *ui)
{
    ui->setup.step = SETUP_CHOICE;
    /* Nobody knows yet whether a local server is running. */
    ui->setup.choice = json_true(offer_of(ui, 0), "key_set") ? 0 : row_of(ui, CHOICE_DEMO);
}

struct field *setup_field(struct ui *ui)
{
    return ui->setup.step == SETUP_URL ? &ui->setup.url : ui->setup.step == SETUP_MODEL ? &ui->setup.model : NULL;
}

static struct view text_of(const struct field *field)
{
    return view_trim(buf_view(&field->composer.text));
}

/* Without a model, the op asks for a menu of them. */
static cJSON *send_choice(struct ui *ui)
{
    const cJSON *offer = offer_of(ui, ui->setup.choice);
    cJSON *op = ui_send(ui, "setup");
    if (offer)
        json_set_string(op, "provider", json_text(offer, "provider"));
    else
        json_set_view(op, "base_url", text_of(&ui->setup.url));
    ui->setup.step = SETUP_MODEL;
    string_replace(&ui->hint, NULL);
    return op;
}

static void setup_choose(struct ui *ui)
{
    const cJSON *offer = offer_of(ui, ui->setup.choice);
    if (ui->setup.choice == row_of(ui, CHOICE_DEMO)) {
        json_set_bool(ui_send(ui, "setup"), "demo", true);
    } else if (lacks_key(offer)) {
        free(ui->hint);
        ui->hint = string_format("Set %s in your shell, then start Holdfast again. The key is never typed here.",
                                 json_text(offer, "key_variable"));
    } else if (offer) {
        send_choice(ui);
    } else {
        ui->setup.step = SETUP_URL;
    }
}

static void setup_advance(struct ui *ui)
{
    struct setup *setup = &ui->setup;
    if (setup->step == SETUP_CHOICE) {
        setup_choose(ui);
    } else if (setup->step == SETUP_URL && text_of(&setup->url).len) {
        send_choice(ui);
    } else if (setup->step == SETUP_MODEL) {
        cJSON *op = send_choice(ui);
        if (text_of(&setup->model).len)
            json_set_view(op, "argument", text_of(&setup->model));
    }
}

bool setup_press(struct ui *ui, const struct press *press)
{
    struct setup *setup = &ui->setup;
    size_t count = choice_count(ui);
    if (press->code == '\r' || press->code == '\n')
        setup_advance(ui);
    else if (press->code == PRESS_ESCAPE)
        setup->step = setup->step == SETUP_MODEL && !offer_of(ui, setup->choice) ? SETUP_URL : SETUP_CHOICE;
    else if (setup->step != SETUP_CHOICE)
        return false;
    else if (press->code == PRESS_UP || press->code == PRESS_BACK_TAB)
        setup->choice = (setup->choice + count - 1) % count;
    else if (press->code == PRESS_DOWN || press->code == '\t')
        setup->choice = (setup->choice + 1) % count;
    return true;
}

static void add_choice(struct line *row, const struct ui *ui, size_t choice, const char *sign)
{
    static const char *const fixed[FIXED_CHOICES][2] = {
        [CHOICE_DEMO] = {"Try the demo", "no key needed; the model is a script"},
        [CHOICE_URL] = {"Enter a base URL", "any OpenAI-compatible server"},
    };
    const cJSON *offer = offer_of(ui, choice);
    const char *const *words = fixed[choice == row_of(ui, CHOICE_DEMO) ? CHOICE_DEMO : CHOICE_URL];
    bool chosen = choice == ui->setup.choice;
    line_format(row, STYLE(chosen ? TONE_FOCUS : TONE_PLAIN), "%s %-*s ", sign, NAME_CELLS,
                offer ? json_text(offer, "provider") : words[0]);
    if (!offer)
        line_add_string(row, STYLE(TONE_MUTED), words[1]);
    else if (lacks_key(offer))
        line_format(row, STYLE(TONE_MUTED), "needs %s", json_text(offer, "key_variable"));
    else if (json_true(offer, "key_set"))
        line_format(row, STYLE(TONE_GOOD), "%s is set", json_text(offer, "key_variable"));
    else
        line_add_string(row, STYLE(TONE_MUTED), json_text(offer, "base_url"));
}

void setup_list(struct lines *rows, const struct ui *ui)
{
    for (size_t i = 0; i < choice_count(ui); i++) {
        AUTO_FREE char *number = string_format("%zu.", i + 1);
        add_choice(lines_add(rows), ui, i, number);
    }
}

static void draw_choices(const struct ui *ui, struct grid *grid, struct area area)
{
    AUTO_LINES struct lines rows = {0};
    for (size_t i = 0; i < choice_count(ui); i++)
        add_choice(lines_add(&rows), ui, i, i == ui->setup.choice ? "▸" : " ");
    grid_put_rows(grid, area, &rows, size_less(ui->setup.choice + 1, area.height));
}

static void draw_question(const struct ui *ui, struct grid *grid, struct area area)
{
    bool url = ui->setup.step == SETUP_URL;
    AUTO_LINE struct line label = {0};
    line_add_string(&label, STYLE(TONE_TITLE), url ? "Base URL" : "Model");
    line_add_string(&label, STYLE(TONE_MUTED),
                    url ? "  a key, if it needs one, comes from HOLDFAST_API_KEY"
                        : "  its id, or Enter alone for the server's list");
    grid_put(grid, area_take_top(&area, 1), 0, &label);
    field_draw(url ? &ui->setup.url : &ui->setup.model, grid, area, url ? "the part before /chat/completions" : "",
               true);
}

void setup_draw(const struct ui *ui, struct grid *grid, struct area area)
{
    bool choosing = ui->setup.step == SETUP_CHOICE;
    size_t height = choice_count(ui) + NOTE_ROWS + 8;
    area = area_inset(area, size_less(area.width, CARD_WIDTH) / 2, size_less(area.height, height) / 2);
    grid_frame(grid, area, STYLE(TONE_BORDER));
    area = area_inset(area, 3, 1);

    AUTO_LINES struct lines head = {0};
    lines_add(&head);
    line_add_string(lines_add(&head), STYLE(TONE_FOCUS), "Welcome to Holdfast");
    line_add_string(lines_add(&head), STYLE(TONE_MUTED), "No model is configured. Choose a provider, or try the demo.");
    grid_put_rows(grid, area_take_top(&area, head.count + 1), &head, 0);

    AUTO_LINE struct line keys = {0};
    line_add_string(&keys, STYLE(TONE_MUTED),
                    choosing ? "↑ ↓ choose · Enter continue · Ctrl-C twice quit" : "Enter continue · Esc back");
    grid_put(grid, area_take_bottom(&area, 1), 0, &keys);
    AUTO_LINES struct lines note = {0};
    wrap_text(&note, STYLE(TONE_WARNING), view_of(ui->hint), &(struct wrap){.width = area.width});
    grid_put_rows(grid, area_take_bottom(&area, size_min(size_max(note.count, NOTE_ROWS), area.height - 2)), &note, 0);
    (choosing ? draw_choices : draw_question)(ui, grid, area);
}
