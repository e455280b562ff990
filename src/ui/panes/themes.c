#include "ui/panes/themes.h"

#include "ui/panes/menu.h"
#include "ui/text/diff.h"
#include "ui/text/markdown.h"

enum { LEAST_LIST_ROWS = 6 };

static bool themes_load(struct theme *theme, const cJSON *file, struct error *err)
{
    if (json_string(file, "error"))
        return error_set(err, ERROR_USAGE, "%s", json_text(file, "error"));
    struct error fault;
    return theme_parse(theme, view_of(json_text(file, "text")), &fault) ||
           error_set(err, ERROR_USAGE, "%s", fault.message);
}

static bool themes_find(struct theme *theme, const struct ui *ui, const char *name, struct error *err)
{
    AUTO_BUF struct buf known = {0};
    const cJSON *files = json_array(ui->hello, "themes");
    const cJSON *file;
    cJSON_ArrayForEach(file, files) {
        if (json_is(file, "name", name))
            return themes_load(theme, file, err) || error_prefix(err, "the theme %s", json_text(file, "path"));
        buf_format(&known, "%s%s", known.len ? ", " : "", json_text(file, "name"));
    }
    if (string_equal(name, "default"))
        return theme_parse(theme, theme_default(), err);
    return error_set(err, ERROR_USAGE, "there is no theme \"%.40s\"; the themes are %s", name,
                     known.len ? buf_string(&known) : "not installed");
}

bool themes_use(struct ui *ui, const char *name, struct error *err)
{
    struct theme theme;
    AUTO_FREE char *wanted = string_copy(*name ? name : "default");
    if (!themes_find(&theme, ui, wanted, err))
        return false;
    ui->theme = theme;
    if (ui->hello)
        json_set_string(ui->hello, "theme", wanted);
    return true;
}

static void open_list(struct ui *ui)
{
    cJSON *menu = menu_new("Theme", "No themes are installed.");
    json_set_string(menu, "verb", "saves");
    size_t current = 0;
    const cJSON *files = json_array(ui->hello, "themes");
    const cJSON *file;
    cJSON_ArrayForEach(file, files) {
        struct theme theme;
        struct error err;
        const char *name = json_text(file, "name");
        if (json_is(ui->hello, "theme", name))
            current = (size_t)cJSON_GetArraySize(json_array(menu, "items"));
        AUTO_FREE char *label = string_format("%-14s", name);
        if (!themes_load(&theme, file, &err)) {
            json_set_string(menu_add(menu, label, "invalid"), "note", err.message);
            continue;
        }
        cJSON *item = menu_add(menu, label, theme.description);
        json_set_string(item, "theme", name);
        json_set_string(menu_set_op(item, "theme"), "name", name);
    }
    picker_open(&ui->picker, menu);
    ui->picker.choice = current;
}

void themes_command(struct ui *ui, const char *name)
{
    struct error err;
    if (!*name)
        open_list(ui);
    else if (themes_use(ui, name, &err))
        json_set_string(ui_send(ui, "theme"), "name", name);
    else
        string_replace(&ui->hint, err.message);
}

struct theme themes_shown(struct ui *ui)
{
    struct theme theme;
    const char *name = json_string(picker_chosen(&ui->picker), "theme");
    return name && themes_find(&theme, ui, name, NULL) ? theme : ui->theme;
}

static void render_sample(struct lines *rows, size_t width)
{
    static const struct {
        enum tone tone;
        const char *text;
    } signs[] = {{TONE_GOOD, "✓ approved"},
                 {TONE_WARNING, "? waiting"},
                 {TONE_DANGER, "✗ refused"},
                 {TONE_ACCENT, "± edited"},
                 {TONE_MUTED, "· noted"}};
    line_fill(lines_add(rows), STYLE(TONE_BORDER), "─", width);
    struct line *row = lines_add(rows);
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        line_format(row, STYLE(signs[i].tone), "%s   ", signs[i].text);
    AUTO_DIFF struct diff diff = {0};
    if (diff_compute(&diff, VIEW("total += price\n"), VIEW("total += quantity * price\n"), NULL))
        diff_render(rows, &diff, width);
    markdown_render(rows, VIEW("```python\nreturn round(total, 2) if items else \"empty\"  # in dollars\n```\n"),
                    width);
}

void themes_draw_sample(struct grid *grid, struct area *area)
{
    AUTO_LINES struct lines rows = {0};
    render_sample(&rows, area->width);
    size_t height = size_min(rows.count + 1, size_less(area->height, LEAST_LIST_ROWS));
    grid_put_rows(grid, area_take_bottom(area, height), &rows, 0);
}
