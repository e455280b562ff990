#include "tools/files.h"

#include "core/base/utf8.h"

#include <stdlib.h>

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
        return false;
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
