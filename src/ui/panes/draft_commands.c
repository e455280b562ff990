#include "ui/panes/draft_commands.h"

#include "ui/panes/menu.h"
#include "ui/panes/review.h"
#include "ui/view/draft_rows.h"
#include "ui/view/wording.h"

enum { MOST_NAMED = 20 };

static bool draft_commands_may_run(struct ui *ui)
{
    const char *why = NULL;
    if (json_get(ui->hello, "watch"))
        why = "A watcher cannot change the draft.";
    else if (scene_busy(&ui->scene))
        why = "The draft can be changed once this work ends. Esc interrupts it.";
    else if (shown_draft_is_empty(&ui->scene.draft))
        why = "This conversation's draft is empty. /drafts lists the others.";
    string_replace(&ui->hint, why);
    return !why;
}

void draft_commands_land(struct ui *ui, const char *argument)
{
    (void)argument;
    if (!draft_commands_may_run(ui))
        return;
    const struct shown_draft *draft = &ui->scene.draft;
    const struct request *request = review_request(ui);
    struct tally tally = selection_tally(&draft->changes, draft);
    bool offered = request && request->whole;
    if (tally.files || tally.picked || (draft->changes.summary && !tally.left_files)) {
        /* With the whole draft proposed, the selection can still change until the answer. */
        if (offered)
            string_replace(&ui->hint, "This is what would land. Type y, then Enter.");
        else if (tally.files || tally.left_files || draft->changes.summary)
            ui_send(ui, "land");
        else
            selection_write(ui_send(ui, "land"), draft);
    } else if (tally.conflicts && !tally.left_files) {
        string_replace(&ui->hint, "Nothing can land yet. /resolve hands the conflicts to the model.");
    } else {
        string_replace(&ui->hint, "Nothing is selected. In /diff, x selects; then /land again.");
    }
    if (ui->hint)
        diff_view_open_draft(ui);
}

/* No comes first, so that Enter alone, however often it is pressed, never drops. */
static void draft_commands_confirm(cJSON *menu, const char *detail)
{
    menu_add(menu, "No", "keep the draft");
    cJSON *yes = menu_add(menu, "Yes, all of it", detail);
    json_set_string(yes, "note", "This cannot be undone. Your own files do not change.");
    menu_set_op(yes, "drop");
}

static void draft_commands_offer_part(cJSON *menu, const char *label, const struct strings *paths)
{
    if (!paths->count)
        return;
    AUTO_BUF struct buf names = {0};
    strings_join(&names, paths, ", ");
    cJSON *item = menu_add(menu, label, buf_string(&names));
    json_set_view(item, "note", buf_view(&names));
    json_set_strings(menu_set_op(item, "drop"), "only", paths);
}

void draft_commands_drop(struct ui *ui, const char *argument)
{
    (void)argument;
    if (!draft_commands_may_run(ui))
        return;
    const struct shown_draft *draft = &ui->scene.draft;
    AUTO_STRINGS struct strings left_out = {0};
    AUTO_STRINGS struct strings conflicts = {0};
    AUTO_STRINGS struct strings ignored = {0};
    for (size_t i = 0; i < draft->changes.count; i++) {
        const struct changed_file *file = &draft->changes.files[i];
        if (selection_of_file(file) == CHOICE_NONE && !file->in_git)
            strings_add(file->conflict ? &conflicts : &left_out, file->path);
    }
    for (size_t i = 0; shown_draft_has_work(draft) && i < draft->unit_count; i++)
        strings_add(&ignored, json_text(draft->units[i].json, "path"));
    AUTO_LINE struct line amount = {0};
    draft_rows_amount(&amount, STYLE(TONE_PLAIN), draft, true);
    if (shown_draft_files(draft) && draft->changes.summary)
        line_add_string(&amount, STYLE(TONE_PLAIN), ", and git changes");
    cJSON *menu = menu_new("Throw the draft away?", NULL);
    draft_commands_confirm(menu, buf_string(&amount.text));
    draft_commands_offer_part(menu, "Only the files left out", &left_out);
    draft_commands_offer_part(menu, "Only the files in conflict", &conflicts);
    draft_commands_offer_part(menu, "Only the ignored output", &ignored);
    picker_open(&ui->picker, menu);
}

/* The names are attached, since in the prompt they would pass for the person's own words. */
void draft_commands_resolve(struct ui *ui, const char *advice)
{
    const struct changeset *set = &ui->scene.draft.changes;
    if (!draft_commands_may_run(ui))
        return;
    ui->conflicts_were = selection_tally(set, NULL).conflicts;
    if (!ui->conflicts_were) {
        string_replace(&ui->hint, "The draft has no conflict.");
        return;
    }
    AUTO_BUF struct buf names = {0};
    for (size_t i = 0; i < ui->conflicts_were; i++)
        buf_format(&names, "%s: %s\n", set->files[i].path, json_text(set->files[i].change, "conflict"));
    AUTO_FREE char *text = string_format("Resolve the conflicts between your changes and mine in the attached list of "
                                         "files. Keep what both of us meant, and leave no conflict marker.%s%s",
                                         *advice ? " " : "", advice);
    json_free_variable(&ui->resolving);
    ui->resolving = message_new("prompt");
    json_set_view(ui->resolving, "text", view_of(text));
    json_set_view(ui->resolving, "input", buf_view(&names));
    ui_send(ui, "resolve");
}

void draft_commands_follow(struct ui *ui, const cJSON *event)
{
    const struct shown_draft *draft = &ui->scene.draft;
    if (json_is(event, "type", "error") || json_is(event, "type", "turn_start") || json_is(event, "type", "session"))
        json_free_variable(&ui->resolving);
    if (!ui->resolving || draft->incomplete || selection_tally(&draft->changes, NULL).conflicts >= ui->conflicts_were)
        return;
    ui_send_op(ui, ui->resolving);
    ui->resolving = NULL;
    ui->focus = PANE_CONVERSATION;
}

static void draft_commands_describe(struct buf *out, const cJSON *draft)
{
    static const struct {
        const char *member;
        const char *noun;
    } lists[] = {{"files", "file"}, {"conflicts", "conflict"}, {"ignored", "ignored path"}};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        size_t count = (size_t)cJSON_GetArraySize(json_array(draft, lists[i].member));
        if (count)
            buf_format(out, "%s%zu %s%s", out->len ? ", " : "", count, lists[i].noun, wording_plural(count));
    }
    if (json_string(draft, "git"))
        buf_format(out, "%sgit changes", out->len ? ", " : "");
}

static void draft_commands_add(cJSON *menu, const cJSON *draft)
{
    const char *id = json_text(draft, "id");
    bool current = json_true(draft, "current");
    AUTO_BUF struct buf amount = {0};
    AUTO_BUF struct buf names = {0};
    AUTO_STRINGS struct strings paths = {0};
    draft_commands_describe(&amount, draft);
    json_strings(&paths, draft, "files");
    json_strings(&paths, draft, "ignored");
    for (size_t i = 0; i < size_min(paths.count, MOST_NAMED); i++)
        buf_format(&names, "%s%s", i ? ", " : "", paths.items[i]);
    AUTO_FREE char *detail = string_format("%s%s", current ? "this conversation · " : "", buf_string(&amount));
    cJSON *item = menu_add(menu, id, detail);
    AUTO_FREE char *note =
        string_format("%s%s", current || json_string(draft, "session_id") ? "" : "Use holdfast drafts for this one. ",
                      buf_string(&names));
    json_set_view(item, "note", view_of(note));
    if (current)
        menu_set_op(item, "land");
    else if (json_string(draft, "session_id"))
        json_set_string(menu_set_op(item, "resume"), "argument", json_text(draft, "session_id"));
}

cJSON *draft_commands_menu(const cJSON *message)
{
    cJSON *menu = menu_new("Drafts", "No draft of this workspace holds anything.");
    json_set_string(menu, "verb", "opens");
    const cJSON *drafts = json_array(message, "drafts");
    const cJSON *draft;
    cJSON_ArrayForEach(draft, drafts)
        draft_commands_add(menu, draft);
    return menu;
}
