#include "tools/builtin/files.h"

#include "core/base/utf8.h"
#include "tools/builtin/line_ends.h"
#include "tools/builtin/text.h"

#include <stdlib.h>
#include <string.h>

void file_free(struct file *file)
{
    message_free(&file->reply);
}

bool file_fetch(struct file *file, const struct tool_context *context, const char *path, int64_t from_line,
                struct error *err)
{
    AUTO_JSON cJSON *request = message_new("read");
    json_set_string(request, "path", path);
    if (from_line > 1)
        json_set_integer(request, "from_line", from_line);
    if (!context->request(context->gate, &file->reply, request, VIEW(""), err))
        return err->kind == ERROR_NOT_FOUND &&
               error_set(err, ERROR_NOT_FOUND, "%s. Paths start at the workspace root; list_files finds a file by name",
                         err->message);
    file->name = json_text(file->reply.json, "path");
    file->bytes = buf_view(&file->reply.body);
    if (!digest_parse(&file->digest, json_text(file->reply.json, "sha256")))
        file->digest = (struct digest){0};
    return true;
}

bool file_is_current(const struct file *file, const struct tool_context *context, struct error *err)
{
    if (!file->digest.hex[0])
        return error_set(err, ERROR_LIMIT, "%s is too large for this tool; change it with shell", file->name);
    const struct sighting *sighting = seen_find(context, file->name);
    if (sighting && !digest_equal(&sighting->digest, &file->digest))
        return error_set(err, ERROR_STALE, "%s changed since you read it; read it again, then retry", file->name);
    return true;
}

/* The model was shown neither the file's line ends nor its encoding, so both carry over, unless it spells out CRLF. */
static bool files_restyle(struct buf *bytes, const struct file *file, struct view content, struct error *err)
{
    AUTO_TEXT struct text text = {0};
    if (!text_decode(&text, file->bytes, file->name, err) || !text_check_rewrite(&text, file->name, err))
        return false;
    content = text_without_mark(&text, content);
    AUTO_BUF struct buf styled = {0};
    struct view old_text = buf_view(&text.content);
    if (view_find(content, VIEW("\r\n")) != NOT_FOUND)
        buf_append(&styled, content);
    else if (!line_ends_splice(&styled, old_text, content, line_ends_near(old_text, 0), err))
        return false;
    return text_encode(bytes, &text, buf_view(&styled), err);
}

bool file_overwrite(struct buf *bytes, const struct file *file, const struct tool_context *context, struct view content,
                    struct error *err)
{
    if (!file_is_current(file, context, err))
        return false;
    const struct sighting *sighting = seen_find(context, file->name);
    if (file->bytes.len && !(sighting && sighting->whole))
        return error_set(err, ERROR_STALE,
                         "%s exists and you have %s; read all of it before overwriting it, or use edit_file",
                         file->name, sighting ? "read only part of it" : "not read it");
    return files_restyle(bytes, file, content, err);
}

bool file_change(struct buf *name, struct digest *saved, const struct tool_context *context, const char *path,
                 const char *expect, const struct view *content, struct error *err)
{
    AUTO_JSON cJSON *request = message_new("change");
    cJSON *change = json_set(json_set(request, "changes", json_new_array()), NULL, json_new_object());
    struct view body = content ? *content : VIEW("");
    json_set_string(change, "path", path);
    json_set_string(change, "expect", expect);
    json_set_integer(change, "length", (int64_t)body.len);
    if (!content)
        json_set_bool(change, "remove", true);
    AUTO_MESSAGE struct message reply = {0};
    if (!context->request(context->gate, &reply, request, body, err))
        return false;
    AUTO_STRINGS struct strings paths = {0};
    json_strings(&paths, reply.json, "paths");
    buf_append_string(name, paths.count ? paths.items[0] : path);
    /* The gate puts masked values back, so what it saved may differ from what was sent. */
    AUTO_STRINGS struct strings digests = {0};
    json_strings(&digests, reply.json, "digests");
    if (content && !(digests.count && digest_parse(saved, digests.items[0])))
        *saved = digest_of(body);
    return true;
}

bool files_walk(struct buf *out, const struct tool_context *context, const char *type, const cJSON *arguments,
                const char *nothing, struct error *err)
{
    static const char *const fields[] = {"path", "glob", "pattern"};
    AUTO_JSON cJSON *request = message_new(type);
    /* Models often send "" for an argument that they mean to leave out. */
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (*json_text(arguments, fields[i]))
            json_set_string(request, fields[i], json_text(arguments, fields[i]));
    AUTO_MESSAGE struct message reply = {0};
    if (!context->request(context->gate, &reply, request, VIEW(""), err))
        return false;
    if (reply.body.len)
        utf8_repair(out, buf_view(&reply.body));
    else
        buf_format(out, "%s Files that git ignores or that may not be read are left out.", nothing);
    return true;
}

const struct sighting *seen_find(const struct tool_context *context, const char *name)
{
    return map_get(context->seen, view_of(name));
}

const struct sighting *seen_guess(const struct tool_context *context, const char *path)
{
    const struct sighting *sighting = seen_find(context, path);
    bool roundabout = *path == '/' || strstr(path, "../");
    while (!sighting && strchr(path, '/') && (roundabout || string_starts(path, "./"))) {
        path = strchr(path, '/') + 1;
        sighting = seen_find(context, path);
    }
    return sighting;
}

void seen_set(const struct tool_context *context, const char *name, const struct sighting *sighting)
{
    struct sighting *copy = NULL;
    if (sighting) {
        copy = memory_new(1, sizeof *copy);
        *copy = *sighting;
    }
    void **slot = map_slot(context->seen, view_of(name));
    free(*slot);
    *slot = copy;
}
