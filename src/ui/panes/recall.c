#include "ui/panes/recall.h"

#include "ui/panes/menu.h"
#include "ui/panes/ui.h"
#include "ui/text/prompts.h"

#include <stdlib.h>

void recall_free(struct recall *recall)
{
    strings_free(&recall->prompts);
    free(recall->unsent);
}

/* Only a run's own screen is given a history, and may use the gate's editor. */
static bool is_served(const struct ui *ui)
{
    return json_array(ui->hello, "prompts") != NULL;
}

void recall_add(struct ui *ui, struct view prompt)
{
    ui->recall.back = 0;
    if (prompts_remember(&ui->recall.prompts, prompt) && is_served(ui))
        json_set_view(ui_send(ui, "remember"), "text", prompt);
}

static void recall_replace_input(struct ui *ui, struct view text)
{
    composer_clear(&ui->input.composer);
    field_press(&ui->input, &(struct press){.code = PRESS_PASTE, .text = text}, true, ui->now_ms);
    ui->completion.dismissed = true;
}

void recall_choose(struct ui *ui, size_t back)
{
    struct recall *recall = &ui->recall;
    if (back > recall->prompts.count)
        return;
    AUTO_BUF struct buf typed = {0};
    composer_expand(&typed, &ui->input.composer);
    /* A recalled prompt that has been edited is the person's own now. */
    if (!recall->back ||
        (typed.len && !view_is(buf_view(&typed), recall->prompts.items[recall->prompts.count - recall->back])))
        string_replace(&recall->unsent, buf_string(&typed));
    recall->back = back;
    recall_replace_input(ui, view_of(back ? recall->prompts.items[recall->prompts.count - back] : recall->unsent));
}

bool recall_step(struct ui *ui, bool newer)
{
    size_t back = ui->recall.back;
    if (back == (newer ? 0 : ui->recall.prompts.count))
        return false;
    recall_choose(ui, newer ? back - 1 : back + 1);
    return true;
}

void recall_search(struct ui *ui)
{
    const struct strings *prompts = &ui->recall.prompts;
    cJSON *menu = menu_new("Earlier prompts", "No prompt has been sent in this workspace yet.");
    json_set_string(menu, "verb", "makes it the input");
    for (size_t back = 1; back <= prompts->count; back++) {
        AUTO_FREE char *label = string_copy(prompts->items[prompts->count - back]);
        for (char *at = label; *at; at++)
            if (*at == '\n' || *at == '\t')
                *at = ' ';
        json_set_integer(menu_add(menu, label, NULL), "recall", (int64_t)back);
    }
    picker_open(&ui->picker, menu);
}

void recall_edit(struct ui *ui)
{
    AUTO_BUF struct buf typed = {0};
    composer_expand(&typed, &ui->input.composer);
    if (is_served(ui))
        json_set_view(ui_send(ui, "edit"), "text", buf_view(&typed));
}

void recall_edited(struct ui *ui, struct view text)
{
    text.len -= view_ends(text, "\r\n") ? 2 : view_ends(text, "\n");
    recall_replace_input(ui, text);
}
