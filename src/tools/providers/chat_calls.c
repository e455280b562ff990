#include "tools/providers/chat_calls.h"

#include "core/base/json_raw.h"
#include "tools/providers/raw.h"

struct call_piece {
    int64_t index;
    struct buf id;
    struct buf name;
    struct buf arguments;
    struct view extra;
};

static void piece_free(struct call_piece *piece)
{
    buf_free(&piece->id);
    buf_free(&piece->name);
    buf_free(&piece->arguments);
}

static void piece_read(struct call_piece *piece, struct view json)
{
    struct view function = json_raw_member(json, "function");
    struct view arguments = json_raw_member(function, "arguments");
    piece->index = raw_count(json, "index", -1);
    piece->extra = json_raw_member(json, "extra_content");
    raw_append_string(&piece->id, json, "id");
    raw_append_string(&piece->name, function, "name");
    /* Some servers send the object itself in place of its text. */
    if (raw_present(arguments) && !json_unquote(&piece->arguments, arguments))
        buf_append(&piece->arguments, arguments);
}

/* Where the id does not tell, a name begins another call, unless the server merely repeats it on every piece. */
static bool begins_another(const struct call *call, const struct call_piece *piece)
{
    if (piece->name.len == 0 || call->name.len == 0)
        return false;
    if (!view_equal(buf_view(&call->name), buf_view(&piece->name)))
        return true;
    bool identified = piece->index >= 0 || piece->id.len > 0;
    struct view so_far = view_trim(buf_view(&call->arguments));
    return (piece->arguments.len > 0 || !identified) && view_ends(so_far, "}") && json_validate(so_far, NULL);
}

static struct call *find_call(const struct chat_calls *calls, const struct call_piece *piece)
{
    for (size_t i = calls->entry->call_count; i-- > 0;) {
        struct call *call = &calls->entry->calls[i];
        bool anonymous = call->id.len == 0 && call->name.len == 0;
        bool same_index = piece->index < 0 || calls->indexes[i] < 0 || piece->index == calls->indexes[i];
        bool same_id = piece->id.len == 0 || anonymous || view_equal(buf_view(&call->id), buf_view(&piece->id));
        if (same_index && same_id)
            return begins_another(call, piece) ? NULL : call;
    }
    return NULL;
}

void chat_calls_add(struct chat_calls *calls, struct decoder *decoder, struct view piece)
{
    CLEANUP(piece_free) struct call_piece parts = {0};
    piece_read(&parts, piece);
    if (parts.id.len + parts.name.len + parts.arguments.len == 0 && !raw_present(parts.extra))
        return;
    struct call *call = find_call(calls, &parts);
    if (!call) {
        struct entry *entry = calls->entry;
        if (!decoder_has_room(decoder, entry->call_count, ANSWER_MAX_CALLS, "calls"))
            return;
        calls->indexes[entry->call_count] = parts.index;
        call = ARRAY_PUSH(entry->calls, entry->call_count);
    }
    if (call->id.len == 0)
        buf_append(&call->id, buf_view(&parts.id));
    if (call->name.len == 0)
        buf_append(&call->name, buf_view(&parts.name));
    decoder_add_arguments(decoder, call, buf_view(&parts.arguments));
    if (raw_present(parts.extra)) {
        buf_truncate(&call->opaque, 0);
        buf_format(&call->opaque, "{\"extra_content\":%.*s}", VIEW_ARGS(parts.extra));
    }
}
