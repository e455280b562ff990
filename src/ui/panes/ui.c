#include "ui/panes/ui.h"

#include "ui/panes/draft_commands.h"
#include "ui/panes/lists.h"
#include "ui/panes/review.h"
#include "ui/panes/setup.h"
#include "ui/panes/themes.h"
#include "ui/text/gaps.h"
#include "ui/view/past.h"

#include <stdlib.h>

void ui_free(struct ui *ui)
{
    scene_free(&ui->scene);
    json_free_variable(&ui->hello);
    json_free_variable(&ui->outbox);
    lines_free(&ui->review.rows);
    sheet_free(&ui->review.diff);
    diff_view_free(&ui->diff);
    draft_edit_free(&ui->editing);
    free(ui->consent.warning);
    free(ui->consent.git);
    json_free_variable(&ui->resolving);
    composer_free(&ui->setup.url.composer);
    composer_free(&ui->setup.model.composer);
    json_free_variable(&ui->setup.chosen);
    picker_close(&ui->picker);
    composer_free(&ui->find.query.composer);
    composer_free(&ui->input.composer);
    recall_free(&ui->recall);
    completion_free(&ui->completion);
    composer_free(&ui->answer.composer);
    strings_free(&ui->queued);
    strings_free(&ui->choices);
    free(ui->hint);
}

/* Whatever has been typed meanwhile stays. */
static void return_to_input(struct ui *ui, const char *prompt)
{
    AUTO_FREE char *text = string_format("%s%s", ui->input.composer.text.len ? "\n" : "", prompt);
    field_press(&ui->input, &(struct press){.code = PRESS_PASTE, .text = view_of(text)}, true, ui->now_ms);
}

static void note_alert(struct ui *ui, const cJSON *event)
{
    /* The draft's request returns after each of the person's own edits, and the turn's end has called them already. */
    const struct request *request = scene_request(&ui->scene, json_integer(event, "request", -1));
    bool urgent = request && (!request->resting || json_get(ui->hello, "watch"));
    if ((json_is(event, "type", "approval_request") && urgent) || json_is(event, "type", "question"))
        ui->alert = "Holdfast is waiting for you";
    if (json_is(event, "type", "turn_end") && !json_is(event, "stop_reason", "interrupted") && !ui->queued.count)
        ui->alert = "Holdfast has ended its turn";
}

void ui_receive(struct ui *ui, const cJSON *json, struct view body)
{
    ui->dirty = true;
    if (json_is(json, "type", "hello") && !ui->hello) {
        ui->hello = json_copy(json);
        json_set(ui->hello, "gaps", gaps_for_screen());
        ui->scene.watched = json_get(json, "watch") != NULL;
        ui->mouse = json_true(json, "mouse");
        json_strings(&ui->recall.prompts, json, "prompts");
        if (json_true(json, "setup"))
            setup_open(ui);
        return;
    }
    ui->detached |= json_is(json, "type", "detached");
    if (json_is(json, "type", "names")) {
        completion_take_names(ui, body);
        return;
    }
    if (draft_edit_receive(ui, json, body))
        return;
    if (json_is(json, "type", "edited")) {
        if (json_true(json, "ok") && !json_string(json, "notice"))
            recall_edited(ui, body);
        return;
    }
    cJSON *menu = lists_make_menu(json, ui->hello);
    if (menu) {
        picker_open(&ui->picker, menu);
        return;
    }
    if (json_is(json, "type", "theme")) {
        struct error err;
        if (!themes_use(ui, json_text(json, "name"), &err))
            string_replace(&ui->hint, err.message);
        return;
    }
    if (json_is(json, "type", "saved") && json_array(ui->hello, "saved_hosts")) {
        json_set_string(json_array(ui->hello, "saved_hosts"), NULL, json_text(json, "saved_host"));
        return;
    }
    if (json_is(json, "type", "working")) {
        if (!json_true(json, "over"))
            ui->scene.landings++;
        else if (ui->scene.landings)
            ui->scene.landings--;
        return;
    }
    if (json_is(json, "type", "past")) {
        past_apply(&ui->scene, json_get(json, "event"), body);
        return;
    }
    scene_apply(&ui->scene, json, body);
    note_alert(ui, json);
    if (json_is(json, "type", "settings") && json_string(json, "model"))
        ui->setup.step = SETUP_OFF;
    if (json_is(json, "type", "error") && ui->setup.step != SETUP_OFF)
        string_replace(&ui->hint, json_text(json, "message"));
    bool taken_up = json_is(json, "type", "turn_start") || json_is(json, "type", "interjection");
    if (taken_up && ui->queued.count && json_is(json, "text", ui->queued.items[0]))
        strings_remove(&ui->queued, 0);
    if (json_is(json, "type", "rewind"))
        return_to_input(ui, json_text(json, "text"));
    if (json_is(json, "type", "question")) {
        ui->question = json_integer(json, "call", 0);
        strings_free(&ui->choices);
        json_strings(&ui->choices, json, "choices");
    }
    if (json_is(json, "type", "tool_result") || json_is(json, "type", "turn_end"))
        ui->question = 0;
    diff_view_follow(ui, json);
    draft_commands_follow(ui, json);
    review_follow(ui, json);
}

void ui_hidden(struct ui *ui)
{
    ui->review.visible = false;
    ui->clickables.count = 0;
    ui->dirty = true;
}

void ui_prompt(struct ui *ui, struct view text)
{
    if (json_get(ui->hello, "watch")) {
        string_replace(&ui->hint, "A watcher cannot prompt.");
        return;
    }
    if (ui->setup.step != SETUP_OFF) {
        field_press(&ui->input, &(struct press){.code = PRESS_PASTE, .text = text}, true, ui->now_ms);
        return;
    }
    json_set_view(ui_send(ui, "prompt"), "text", text);
    if (scene_busy(&ui->scene))
        strings_take(&ui->queued, view_copy(text));
}

cJSON *ui_send(struct ui *ui, const char *type)
{
    return ui_send_op(ui, message_new(type));
}

cJSON *ui_send_op(struct ui *ui, cJSON *op)
{
    if (!ui->outbox)
        ui->outbox = json_new_array();
    return json_set(ui->outbox, NULL, op);
}

cJSON *ui_take_op(struct ui *ui)
{
    cJSON *op = ui->outbox ? cJSON_DetachItemFromArray(ui->outbox, 0) : NULL;
    /* The first-run choice replaces the flags for the rest of the run, even if it could not be saved. */
    if (json_is(op, "type", "setup")) {
        cJSON_Delete(ui->setup.chosen);
        ui->setup.chosen = json_copy(op);
    } else if (json_is(op, "type", "models")) {
        json_set_string(op, "provider", json_string(ui->setup.chosen, "provider"));
        json_set_string(op, "base_url", json_string(ui->setup.chosen, "base_url"));
    }
    return op;
}
