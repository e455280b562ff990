#include "core/proto/workspace.h"

#include "tools/builtin/builtin.h"
#include "tools/builtin/files.h"
#include "tools/builtin/patch.h"
#include "tools/builtin/text.h"

/* The one `change` request that the whole patch becomes. */
struct batch {
    const struct tool_context *context;
    cJSON *changes;
    struct buf contents;
};

static void batch_free(struct batch *batch)
{
    buf_free(&batch->contents);
}

static cJSON *add_change(struct batch *batch, const char *path, const char *expect)
{
    cJSON *change = json_set(batch->changes, NULL, json_new_object());
    json_set_string(change, "path", path);
    json_set_string(change, "expect", expect);
    return change;
}

static void add_removal(struct batch *batch, const char *path, const char *expect)
{
    json_set_bool(add_change(batch, path, expect), "remove", true);
}

static void add_write(struct batch *batch, const struct file_patch *patch, const char *expect, struct view bytes)
{
    if (patch->destination)
        add_removal(batch, patch->path, expect);
    cJSON *change =
        patch->destination ? add_change(batch, patch->destination, "absent") : add_change(batch, patch->path, expect);
    json_set_integer(change, "length", (int64_t)bytes.len);
    json_set_bool(change, "moved", patch->destination != NULL);
    if (patch->mode != PATCH_MODE_KEPT)
        json_set_bool(change, "executable", patch->mode == PATCH_MODE_EXECUTABLE);
    buf_append(&batch->contents, bytes);
}

static bool apply_patch_rewrite(struct buf *bytes, struct buf *advice, const struct file_patch *patch,
                                const struct file *file, struct error *err)
{
    AUTO_TEXT struct text text = {0};
    AUTO_BUF struct buf result = {0};
    if (!text_decode(&text, file->bytes, file->name, err))
        return false;
    for (const struct hunk *hunk = patch->hunks; hunk < patch->hunks + patch->count; hunk++)
        for (size_t i = 0; i < hunk->count; i++)
            if (hunk->lines[i].sign != '@' && !text_check_words(&text, hunk->lines[i].text, file->name, err))
                return false;
    if (!patch_apply(&result, advice, patch, buf_view(&text.content), err))
        return false;
    if (patch->verb == PATCH_DELETE && result.len)
        return error_set(err, ERROR_STALE, "%s holds more than the patch deletes; read it, or use delete_file",
                         file->name);
    return text_encode(bytes, &text, text_without_mark(&text, buf_view(&result)), err);
}

/* Models also add a file in order to rewrite it, which is held to the rules of write_file. */
static bool add_whole(struct batch *batch, struct buf *advice, const struct file_patch *patch, struct error *err)
{
    AUTO_BUF struct buf content = {0};
    AUTO_BUF struct buf bytes = {0};
    AUTO_FILE struct file file = {0};
    if (!patch_apply(&content, advice, patch, VIEW(""), err))
        return false;
    bool seen = seen_guess(batch->context, patch->path) != NULL;
    if (seen && file_fetch(&file, batch->context, patch->path, 1, err)) {
        if (!file_overwrite(&bytes, &file, batch->context, buf_view(&content), err))
            return false;
        add_write(batch, patch, file.digest.hex, buf_view(&bytes));
        return true;
    }
    add_write(batch, patch, "absent", buf_view(&content));
    return !seen || err->kind == ERROR_NOT_FOUND;
}

static bool add_file(struct batch *batch, struct buf *advice, const struct file_patch *patch, struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    if (patch->verb == PATCH_ADD)
        return add_whole(batch, advice, patch, err);
    if (patch->verb == PATCH_DELETE && !patch->count) {
        const struct sighting *sighting = seen_guess(batch->context, patch->path);
        add_removal(batch, patch->path, sighting ? sighting->digest.hex : NULL);
        return true;
    }
    AUTO_FILE struct file file = {0};
    if (!file_fetch(&file, batch->context, patch->path, 1, err) || !file_is_current(&file, batch->context, err) ||
        (patch->count && !apply_patch_rewrite(&bytes, advice, patch, &file, err)))
        return false;
    if (patch->verb == PATCH_DELETE)
        add_removal(batch, patch->path, file.digest.hex);
    else if (!patch->destination && !patch->mode && view_equal(buf_view(&bytes), file.bytes))
        return error_set(err, ERROR_INVALID, "the hunks of %s change nothing; mark lines with - and +", file.name);
    else
        add_write(batch, patch, file.digest.hex, patch->count ? buf_view(&bytes) : file.bytes);
    return true;
}

static void apply_patch_report(struct buf *out, const struct batch *batch, const cJSON *reply)
{
    AUTO_STRINGS struct strings paths = {0};
    AUTO_STRINGS struct strings digests = {0};
    json_strings(&paths, reply, "paths");
    json_strings(&digests, reply, "digests");
    const cJSON *change = batch->changes->child;
    for (size_t i = 0; change && i < size_min(paths.count, digests.count); i++, change = change->next) {
        bool removed = json_true(change, "remove");
        bool created = json_is(change, "expect", "absent");
        const struct sighting *earlier = seen_find(batch->context, paths.items[i]);
        struct sighting now = {.whole = created ? !json_true(change, "moved") : earlier && earlier->whole};
        bool known = !removed && (created || earlier) && digest_parse(&now.digest, digests.items[i]);
        seen_set(batch->context, paths.items[i], known ? &now : NULL);
        buf_format(out, "%s %s\n", removed ? "Deleted" : created ? "Created" : "Edited", paths.items[i]);
    }
}

static bool apply_patch_run(struct buf *out, const struct tool_context *context, const cJSON *arguments,
                            struct error *err)
{
    AUTO_PATCH struct patch patch = {0};
    AUTO_JSON cJSON *request = message_new("change");
    AUTO_MESSAGE struct message reply = {0};
    CLEANUP(batch_free) struct batch batch = {context, json_set(request, "changes", json_new_array()), {0}};
    bool ready = patch_parse(&patch, view_of(json_text(arguments, "patch")), err);
    for (size_t i = 0; ready && i < patch.count; i++)
        ready = add_file(&batch, out, &patch.files[i], err) &&
                (batch.contents.len <= 2 * WORKSPACE_MAX_FILE ||
                 error_set(err, ERROR_LIMIT, "these files are too large for one patch; split it"));
    if (!ready || !context->request(context->gate, &reply, request, buf_view(&batch.contents), err))
        return error_prefix(err, "no file was changed");
    apply_patch_report(out, &batch, reply.json);
    return true;
}

static const struct parameter parameters[] = {
    {"patch", PARAMETER_STRING, true,
     "A unified diff, or:\n*** Begin Patch\n*** Update File: PATH\n*** Move to: PATH (optional)\n@@\n context\n-old\n"
     "+new\n*** Add File: PATH\n+line\n*** Delete File: PATH\n*** End Patch"},
    {0},
};

const struct tool tool_apply_patch = {
    .name = "apply_patch",
    .description = "Add, change, move and delete several files at once, all or nothing. Give hunks in file order, each "
                   "with enough context to fit in one place only.",
    .parameters = parameters,
    .run = apply_patch_run,
};
