#include "tools/builtin.h"
#include "tools/files.h"
#include "tools/text.h"

static bool save(struct buf *out, const struct tool_context *context, const char *path, const struct file *replaced,
                 struct view bytes, struct error *err)
{
    AUTO_BUF struct buf name = {0};
    struct digest saved;
    if (!file_change(&name, &saved, context, path, replaced ? replaced->digest.hex : "absent", &bytes, err))
        return false;
    seen_set(context, buf_string(&name), &(struct sighting){.digest = saved, .whole = true});
    buf_format(out, "%s %s (%zu bytes).", replaced ? "Replaced" : "Created", buf_string(&name), bytes.len);
    return true;
}

/* The model was shown neither the file's line ends nor its encoding, so both carry over, unless it spells out CRLF. */
static bool restyle(struct buf *bytes, const struct file *file, struct view content, struct error *err)
{
    AUTO_TEXT struct text text = {0};
    if (!text_decode(&text, file->bytes, file->name, err) || !text_accepts(&text, content, file->name, err))
        return false;
    if (text.marked && view_starts(content, "\xef\xbb\xbf"))
        content = view_from(content, 3);
    AUTO_BUF struct buf styled = {0};
    struct view old_text = buf_view(&text.content);
    if (view_find(content, VIEW("\r\n")) == NOT_FOUND)
        text_splice(&styled, old_text, content, text_line_end_near(old_text, 0));
    else
        buf_append(&styled, content);
    text_encode(bytes, &text, buf_view(&styled));
    return true;
}

static bool replace(struct buf *out, const struct tool_context *context, const struct file *file, struct view content,
                    struct error *err)
{
    if (!file_is_current(file, context, err))
        return false;
    const struct sighting *sighting = seen_find(context, file->name);
    if (file->bytes.len && !(sighting && sighting->whole))
        return error_set(err, ERROR_STALE,
                         "%s exists and you have %s; read all of it before overwriting it, or use edit_file",
                         file->name, sighting ? "read only part of it" : "not read it");
    AUTO_BUF struct buf bytes = {0};
    if (!restyle(&bytes, file, content, err))
        return false;
    if (!view_equal(buf_view(&bytes), file->bytes))
        return save(out, context, file->name, file, buf_view(&bytes), err);
    buf_format(out, "%s already has this content.", file->name);
    return true;
}

static bool run(struct buf *out, const struct tool_context *context, const cJSON *arguments, struct error *err)
{
    const char *path = json_text(arguments, "path");
    struct view content = view_of(json_text(arguments, "content"));
    /* Creation is tried before any read, because a hidden name such as .env may be created but not read. */
    if (!seen_find(context, path)) {
        if (save(out, context, path, NULL, content, err))
            return true;
        if (err->kind != ERROR_STALE)
            return false;
    }
    AUTO_FILE struct file file = {0};
    if (file_fetch(&file, context, path, 1, err))
        return replace(out, context, &file, content, err);
    return err->kind == ERROR_NOT_FOUND && save(out, context, path, NULL, content, err);
}

static const struct parameter parameters[] = {
    {"path", PARAMETER_STRING, true, "Relative to the workspace root. Missing folders are created."},
    {"content", PARAMETER_STRING, true, "The file's whole text."},
    {0},
};

const struct tool tool_write_file = {
    .name = "write_file",
    .description = "Create a file, or replace one that you have read in full. For a partial change, use edit_file.",
    .parameters = parameters,
    .run = run,
};
