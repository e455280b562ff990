#include "tools/builtin/builtin.h"
#include "tools/builtin/files.h"

static bool write_file_save(struct buf *out, const struct tool_context *context, const char *path,
                            const struct file *replaced, struct view bytes, struct error *err)
{
    AUTO_BUF struct buf name = {0};
    struct digest saved;
    if (!file_change(&name, &saved, context, path, replaced ? replaced->digest.hex : "absent", &bytes, err))
        return false;
    seen_set(context, buf_string(&name), &(struct sighting){.digest = saved, .whole = true});
    buf_format(out, "%s %s (%zu bytes).", replaced ? "Replaced" : "Created", buf_string(&name), bytes.len);
    return true;
}

static bool write_file_replace(struct buf *out, const struct tool_context *context, const struct file *file,
                               struct view content, struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    if (!file_overwrite(&bytes, file, context, content, err))
        return false;
    if (!view_equal(buf_view(&bytes), file->bytes))
        return write_file_save(out, context, file->name, file, buf_view(&bytes), err);
    buf_format(out, "%s already has this content.", file->name);
    return true;
}

static bool write_file_run(struct buf *out, const struct tool_context *context, const cJSON *arguments,
                           struct error *err)
{
    const char *path = json_text(arguments, "path");
    struct view content = view_of(json_text(arguments, "content"));
    /* Creation is tried before any read, because a hidden name such as .env may be created but not read. */
    if (!seen_find(context, path)) {
        if (write_file_save(out, context, path, NULL, content, err))
            return true;
        if (err->kind != ERROR_STALE)
            return false;
    }
    AUTO_FILE struct file file = {0};
    if (file_fetch(&file, context, path, 1, err))
        return write_file_replace(out, context, &file, content, err);
    return err->kind == ERROR_NOT_FOUND && write_file_save(out, context, path, NULL, content, err);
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
    .run = write_file_run,
};
