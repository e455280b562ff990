#include "ui/panes/draft_edit.h"

#include "core/base/utf8.h"
#include "ui/panes/ui.h"

#include <stdlib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void draft_edit_free(struct editing *editing)
{
    free(editing->path);
    free(editing->digest);
    free(editing->copy);
    buf_free(&editing->text);
    *editing = (struct editing){0};
}

void draft_edit_begin(struct ui *ui, const struct changed_file *file)
{
    const char *why = NULL;
    if (json_get(ui->hello, "watch"))
        why = "A watcher cannot change the draft.";
    else if (scene_busy(&ui->scene))
        why = "You can edit the draft once this work ends. Esc interrupts it.";
    else if (file->in_git || !json_is(json_get(file->change, "after"), "kind", "file"))
        why = "The draft has no file there to edit.";
    string_replace(&ui->hint, why);
    if (why)
        return;
    draft_edit_free(&ui->editing);
    ui->editing = (struct editing){.step = EDITING_FETCHING, .path = string_copy(file->path)};
    json_set_string(ui_send(ui, "draft_text"), "path", file->path);
}

/* The text travels as JSON, which would repair any other bytes and so change lines that the person never touched. */
static void draft_edit_open(struct ui *ui, const cJSON *message, struct view text)
{
    struct editing *editing = &ui->editing;
    if (!utf8_valid(text) || view_find_byte(text, '\0') != NOT_FOUND || text.len > COMPOSER_MAX_BYTES) {
        string_replace(&ui->hint, "Only UTF-8 text of up to 4 MiB can be edited here. Land the file, then edit it.");
        draft_edit_free(editing);
        return;
    }
    editing->step = EDITING_OPEN;
    editing->digest = string_copy(json_text(message, "sha256"));
    buf_append(&editing->text, text);
    cJSON *op = ui_send(ui, "edit");
    json_set_view(op, "text", text);
    json_set_string(op, "path", editing->path);
}

static void draft_edit_write(struct ui *ui, const cJSON *message, struct view edited)
{
    struct editing *editing = &ui->editing;
    AUTO_BUF struct buf text = {0};
    /* The editor's process takes the mark off. */
    if (view_starts(buf_view(&editing->text), BYTE_ORDER_MARK))
        buf_append_string(&text, BYTE_ORDER_MARK);
    buf_append(&text, edited);
    editing->step = EDITING_NONE;
    if (!json_true(message, "ok") || json_string(message, "notice"))
        return;
    if (view_equal(buf_view(&text), buf_view(&editing->text))) {
        string_replace(&ui->hint, "The file is as it was.");
        return;
    }
    editing->step = EDITING_WRITING;
    editing->copy = string_copy(json_text(message, "file"));
    cJSON *op = ui_send(ui, "draft_write");
    json_set_string(op, "path", editing->path);
    json_set_string(op, "sha256", editing->digest);
    json_set_view(op, "text", buf_view(&text));
}

static void draft_edit_tell_copy(struct ui *ui)
{
    struct entry *entry = story_add_receipt(&ui->scene.story, TONE_WARNING, "!", "not saved:");
    line_format(&entry->headline, STYLE(TONE_PLAIN), "your edit of %s", ui->editing.path);
    buf_format(&entry->text, "Until this run ends, your text is at %s", ui->editing.copy);
    mouse_focus(ui, PANE_CONVERSATION);
}

bool draft_edit_receive(struct ui *ui, const cJSON *json, struct view body)
{
    enum editing_step step = ui->editing.step;
    if (json_is(json, "type", "draft_text")) {
        if (step == EDITING_FETCHING && json_is(json, "path", ui->editing.path))
            draft_edit_open(ui, json, body);
        return true;
    }
    if (step == EDITING_OPEN && json_is(json, "type", "edited")) {
        draft_edit_write(ui, json, body);
        return true;
    }
    bool failed = json_is(json, "type", "error");
    if (step == EDITING_WRITING && failed)
        draft_edit_tell_copy(ui);
    bool written = json_is(json, "type", "draft_change") && step == EDITING_WRITING;
    if (step != EDITING_OPEN && (failed || written || json_is(json, "type", "turn_start")))
        draft_edit_free(&ui->editing);
    return false;
}
