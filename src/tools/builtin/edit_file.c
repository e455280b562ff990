#include "core/proto/workspace.h"
#include "tools/builtin/builtin.h"
#include "tools/builtin/files.h"
#include "tools/builtin/line_ends.h"
#include "tools/builtin/nearest.h"
#include "tools/builtin/text.h"

enum { MAX_SHOWN_MATCHES = 5 };

/* Matching is done on normalised text, so that it does not matter which line ends the model sends. */
struct edit {
    const char *name;
    const struct text *text;
    struct view saved;
    struct buf normal;
    struct buf old_text;
    struct buf new_text;
    size_t count; /* replacements made */
};

static void edit_free(struct edit *edit)
{
    buf_free(&edit->normal);
    buf_free(&edit->old_text);
    buf_free(&edit->new_text);
}

static size_t find_from(const struct edit *edit, size_t start)
{
    size_t found = view_find(view_from(buf_view(&edit->normal), start), buf_view(&edit->old_text));
    return found == NOT_FOUND ? found : start + found;
}

static size_t line_number(const struct edit *edit, size_t offset)
{
    return 1 + view_count_byte(view_slice(buf_view(&edit->normal), 0, offset), '\n');
}

static bool refuse_missing(struct buf *out, const struct edit *edit, struct error *err)
{
    if (view_find_byte(edit->saved, '\n') == NOT_FOUND && view_find_byte(edit->saved, '\r') != NOT_FOUND)
        return error_set(err, ERROR_NOT_FOUND,
                         "old_text was not found in %s, whose lines end in CR alone; write each line end as \\r",
                         edit->name);
    bool near = nearest_show(out, buf_view(&edit->normal), buf_view(&edit->old_text));
    return error_set(err, ERROR_NOT_FOUND, "old_text was not found in %s, which is unchanged. %s", edit->name,
                     near ? "Copy it exactly, with its tabs and spaces and without line numbers. The nearest text is:"
                          : "Read the file and copy the text exactly");
}

static bool refuse_ambiguous(struct buf *out, const struct edit *edit, struct error *err)
{
    size_t at = find_from(edit, 0);
    for (size_t shown = 0; shown < MAX_SHOWN_MATCHES && at != NOT_FOUND; shown++, at = find_from(edit, at + 1)) {
        size_t start = at;
        while (start && edit->normal.data[start - 1] != '\n')
            start--;
        struct view rest = view_from(buf_view(&edit->normal), start);
        text_show_line(out, line_number(edit, at), view_slice(rest, 0, view_find_byte(rest, '\n')));
    }
    if (at != NOT_FOUND)
        buf_append_string(out, "[and more]\n");
    return error_set(err, ERROR_INVALID,
                     "old_text matches more than once in %s, which is unchanged. Add surrounding lines to single one "
                     "out, or set replace_all. The matches start at:",
                     edit->name);
}

/* The offset in the saved text that lies `count` normalised bytes after `offset`. */
static size_t edit_file_advance(struct view saved, size_t offset, size_t count)
{
    for (; count; count--, offset++)
        offset += saved.data[offset] == '\r' && view_starts(view_from(saved, offset), "\r\n");
    return offset;
}

static bool replace_each(struct buf *result, struct edit *edit, struct error *err)
{
    size_t done = 0;
    size_t saved_done = 0;
    struct view line_end = {0};
    for (size_t at = 0; (at = find_from(edit, done)) != NOT_FOUND; edit->count++) {
        size_t start = edit_file_advance(edit->saved, saved_done, at - done);
        size_t end = edit_file_advance(edit->saved, start, edit->old_text.len);
        struct view kept = view_slice(edit->saved, saved_done, start);
        /* Once a line, or many matches in one long line would take quadratic time. */
        if (!line_end.len || view_find_byte(kept, '\n') != NOT_FOUND ||
            view_find_byte(buf_view(&edit->old_text), '\n') != NOT_FOUND)
            line_end = line_ends_near(edit->saved, start);
        buf_append(result, kept);
        if (!text_check_match(edit->text, start, edit->name, err) ||
            !line_ends_splice(result, view_slice(edit->saved, start, end), buf_view(&edit->new_text), line_end, err))
            return false;
        if (result->len > WORKSPACE_MAX_FILE)
            return error_set(err, ERROR_LIMIT, "%s would grow too large for this tool; use shell", edit->name);
        done = at + edit->old_text.len;
        saved_done = end;
    }
    buf_append(result, view_from(edit->saved, saved_done));
    return true;
}

static bool edit_file_save(const struct tool_context *context, const struct file *file, const struct text *text,
                           struct view content, struct error *err)
{
    AUTO_BUF struct buf encoded = {0};
    AUTO_BUF struct buf name = {0};
    if (!text_encode(&encoded, text, content, err))
        return false;
    struct view bytes = buf_view(&encoded);
    struct digest saved;
    if (!file_change(&name, &saved, context, file->name, file->digest.hex, &bytes, err))
        return false;
    const struct sighting *earlier = seen_find(context, file->name);
    if (earlier)
        seen_set(context, file->name, &(struct sighting){.digest = saved, .whole = earlier->whole});
    return true;
}

static bool edit_file_run(struct buf *out, const struct tool_context *context, const cJSON *arguments,
                          struct error *err)
{
    CLEANUP(edit_free) struct edit edit = {0};
    line_ends_normalise(&edit.old_text, view_of(json_text(arguments, "old_text")));
    line_ends_normalise(&edit.new_text, view_of(json_text(arguments, "new_text")));
    if (!edit.old_text.len)
        return error_set(err, ERROR_INVALID,
                         "old_text is empty; give the text to replace, or use write_file for a new file");
    if (view_equal(buf_view(&edit.old_text), buf_view(&edit.new_text)))
        return error_set(err, ERROR_INVALID,
                         "old_text and new_text are the same, line ends aside; nothing would change");

    AUTO_FILE struct file file = {0};
    AUTO_TEXT struct text text = {0};
    if (!file_fetch(&file, context, json_text(arguments, "path"), 1, err) || !file_is_current(&file, context, err) ||
        !text_decode(&text, file.bytes, file.name, err) ||
        !text_check_words(&text, buf_view(&edit.old_text), file.name, err) ||
        !text_check_words(&text, buf_view(&edit.new_text), file.name, err))
        return false;
    edit.name = file.name;
    edit.text = &text;
    edit.saved = buf_view(&text.content);
    line_ends_normalise(&edit.normal, edit.saved);

    size_t first = find_from(&edit, 0);
    if (first == NOT_FOUND)
        return refuse_missing(out, &edit, err);
    if (!json_true(arguments, "replace_all") && find_from(&edit, first + 1) != NOT_FOUND)
        return refuse_ambiguous(out, &edit, err);
    AUTO_BUF struct buf result = {0};
    if (!replace_each(&result, &edit, err) || !edit_file_save(context, &file, &text, buf_view(&result), err))
        return false;
    buf_format(out, "Edited %s: %zu %s line %zu.", file.name, edit.count,
               edit.count == 1 ? "replacement, at" : "replacements, from", line_number(&edit, first));
    return true;
}

static const struct parameter parameters[] = {
    {"path", PARAMETER_STRING, true, "Relative to the workspace root."},
    {"old_text", PARAMETER_STRING, true, "The exact text to replace, with its indentation and without line numbers."},
    {"new_text", PARAMETER_STRING, true, "What to put in its place, literally."},
    {"replace_all", PARAMETER_BOOLEAN, false, "Replace every match. Default false."},
    {0},
};

const struct tool tool_edit_file = {
    .name = "edit_file",
    .description = "Replace text in a file. old_text must match exactly once, unless replace_all is set. The file "
                   "keeps its line ends and encoding.",
    .parameters = parameters,
    .run = edit_file_run,
};
