#include "ui/view/agreement.h"

#include "ui/view/selection.h"

/* Moves that many lines from the start of `text` to `out`, which may be NULL. */
static void agreement_take_lines(struct buf *out, struct view *text, size_t count)
{
    for (; count && text->len; count--) {
        size_t end = size_min(view_find_byte(*text, '\n'), text->len - 1) + 1;
        if (out)
            buf_append(out, view_slice(*text, 0, end));
        *text = view_from(*text, end);
    }
}

/* The base with the selected hunks. */
static bool agreement_build(struct buf *out, const struct changed_file *file, const struct contents *contents)
{
    struct view base;
    struct view draft;
    if (!contents_find(&base, contents, json_get(file->change, "before")) ||
        !contents_find(&draft, contents, json_get(file->change, "after")))
        return false;
    size_t done = 0;
    for (size_t i = 0; i < file->diff.hunk_count; i++) {
        const struct diff_hunk *hunk = &file->diff.hunks[i];
        size_t between = diff_offset(hunk->old_start, hunk->old_count) - done;
        bool selected = selection_has_hunk(file, i);
        agreement_take_lines(out, &base, between);
        agreement_take_lines(NULL, &draft, between);
        agreement_take_lines(selected ? NULL : out, &base, hunk->old_count);
        agreement_take_lines(selected ? out : NULL, &draft, hunk->new_count);
        done += between + hunk->old_count;
    }
    buf_append(out, base);
    return true;
}

/* The contents are compared, and not their digests, since the screen has them with secrets masked. */
static bool agreement_on_part(const cJSON *effect, const struct changed_file *file, const struct contents *contents)
{
    const cJSON *after = json_get(effect, "after");
    AUTO_BUF struct buf expected = {0};
    struct view proposed;
    return change_nodes_equal(json_get(effect, "before"), json_get(file->change, "before")) &&
           json_is(after, "kind", "file") &&
           string_equal(json_text(after, "mode"), json_text(json_get(file->change, "after"), "mode")) &&
           contents_find(&proposed, contents, after) && agreement_build(&expected, file, contents) &&
           view_equal(proposed, buf_view(&expected));
}

static bool agreement_path_covers(const char *folder, const char *path)
{
    size_t length = view_of(folder).len;
    return string_starts(path, folder) && (!path[length] || path[length] == '/');
}

/* A picked folder's row tells of new files only. */
static bool agreement_on_picked(const cJSON *effect, const struct shown_draft *draft)
{
    const char *path = json_text(effect, "path");
    bool added = json_is(json_get(effect, "before"), "kind", "absent");
    for (size_t i = 0; added && !json_get(effect, "guarded") && i < draft->unit_count; i++)
        if (draft->units[i].picked && agreement_path_covers(json_text(draft->units[i].json, "path"), path))
            return true;
    return false;
}

/* A single ignored file is summed up under the folder that holds it. */
static bool agreement_on_sum(const cJSON *sum, const struct shown_draft *draft)
{
    const char *folder = json_text(sum, "folder");
    for (size_t i = 0; !json_integer(sum, "own", 0) && i < draft->unit_count; i++) {
        const cJSON *unit = draft->units[i].json;
        const char *path = json_text(unit, "path");
        bool holds = string_equal(folder, ".") || agreement_path_covers(folder, path);
        if (draft->units[i].picked && (json_true(unit, "is_folder") ? agreement_path_covers(path, folder) : holds))
            return true;
    }
    return false;
}

/* A draft does not list a folder that comes or goes with its files, but a request does if the folder is guarded. A
 * guarded file in it then stands for it. */
static bool agreement_on_folder(const cJSON *effect, const struct shown_draft *draft, bool selected_only)
{
    const cJSON *before = json_get(effect, "before");
    const cJSON *after = json_get(effect, "after");
    bool comes = json_is(before, "kind", "absent") && json_is(after, "kind", "folder");
    bool goes = json_is(before, "kind", "folder") && json_is(after, "kind", "absent");
    const char *path = json_text(effect, "path");
    for (size_t i = 0; (comes || goes) && i < draft->changes.count; i++) {
        const struct changed_file *file = &draft->changes.files[i];
        bool lands = selected_only ? selection_of_file(file) != CHOICE_NONE : !file->conflict;
        if (file->guarded && lands && agreement_path_covers(path, file->path))
            return true;
    }
    return false;
}

static bool agreement_is_of_draft(const cJSON *request, const struct shown_draft *draft)
{
    return draft->id && json_is(request, "draft", draft->id) && !draft->incomplete &&
           json_integer(request, "serial", -1) == draft->serial;
}

static bool agreement_on_guard(const cJSON *effect, const struct changed_file *file)
{
    return file->guarded || !json_get(effect, "guarded");
}

bool agreement_with_draft(const cJSON *request, const struct shown_draft *draft)
{
    if (!agreement_is_of_draft(request, draft) || json_get(json_get(request, "summary"), "ignored"))
        return false;
    size_t count = 0;
    const cJSON *effects = json_array(request, "effects");
    const cJSON *effect;
    cJSON_ArrayForEach(effect, effects) {
        const struct changed_file *file = changeset_find(&draft->changes, effect);
        if (json_string(effect, "in_git") || (!file && agreement_on_folder(effect, draft, false)))
            continue;
        if (!file || file->conflict || !change_equal(effect, file->change) || !agreement_on_guard(effect, file))
            return false;
        count++;
    }
    return count + selection_tally(&draft->changes, draft).conflicts == shown_draft_files(draft);
}

bool agreement_with_selection(const cJSON *request, const struct shown_draft *draft, const struct contents *contents)
{
    struct tally tally = selection_tally(&draft->changes, draft);
    bool git = json_get(json_get(request, "summary"), "git");
    if (!agreement_is_of_draft(request, draft) || (git && (tally.left_files || tally.left_hunks)))
        return false;
    const cJSON *sums = json_array(json_get(request, "summary"), "ignored");
    const cJSON *effects = json_array(request, "effects");
    const cJSON *item;
    cJSON_ArrayForEach(item, sums)
        if (!agreement_on_sum(item, draft))
            return false;
    size_t count = 0;
    cJSON_ArrayForEach(item, effects) {
        const struct changed_file *file = changeset_find(&draft->changes, item);
        if (!file && (agreement_on_picked(item, draft) || agreement_on_folder(item, draft, true)))
            continue;
        enum choice choice = file ? selection_of_file(file) : CHOICE_NONE;
        if (choice == CHOICE_NONE || !agreement_on_guard(item, file) ||
            !(choice == CHOICE_ALL ? change_equal(item, file->change) : agreement_on_part(item, file, contents)))
            return false;
        count += !file->in_git;
    }
    return count == tally.files;
}
