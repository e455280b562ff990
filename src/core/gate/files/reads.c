#include "core/gate/files/reads.h"

#include "core/base/encoding.h"
#include "core/gate/files/lookup.h"
#include "core/gate/refusals.h"

/* Masks are put into bytes and taken out of them as UTF-8, and the agent would decode the value past that. */
static bool reads_check_maskable(const struct lookup *lookup, struct view bytes, struct error *err)
{
    CLEANUP(buf_wipe) struct buf text = {0};
    AUTO_BUF struct buf masked = {0};
    if (!encoding_is_utf16(bytes) || !encoding_to_utf8(&text, bytes, NULL))
        return true;
    secrets_mask(&masked, run_secrets(lookup->run), buf_view(&text));
    return view_equal(buf_view(&masked), buf_view(&text)) ||
           error_set(err, ERROR_INVALID,
                     "%s holds a secret that cannot be masked in UTF-16; ask the user to save it as UTF-8",
                     lookup->place.name);
}

static bool reads_accept_walk(struct lookup *lookup, struct message *answer, struct error *err)
{
    (void)err;
    lookup_note_seen(lookup, json_get(answer->json, "fields"));
    return true;
}

/* A large file comes as a window and a tail. Masking changes the window's length, so it is measured again. */
static bool reads_accept_file(struct lookup *lookup, struct message *answer, struct error *err)
{
    cJSON *fields = json_get(answer->json, "fields");
    if (!reads_check_maskable(lookup, buf_view(&answer->body), err))
        return false;
    if (json_get(fields, "gap_at")) {
        AUTO_BUF struct buf window = {0};
        secrets_mask(&window, run_secrets(lookup->run),
                     view_slice(buf_view(&answer->body), 0, (size_t)json_integer(fields, "gap_at", 0)));
        json_set_integer(fields, "gap_at", (int64_t)window.len);
    }
    return reads_accept_walk(lookup, answer, err);
}

static bool reads_accept_git(struct lookup *lookup, struct message *answer, struct error *err)
{
    (void)err;
    int64_t withheld = json_integer(answer->json, "withheld", 0);
    if (withheld > 0) {
        cJSON *event = refusals_event(&lookup->action, "read", "built-in", "a diff would show what may not be read");
        json_set_integer(event, "count", withheld);
        events_emit(run_events(lookup->run), event, VIEW(""));
    }
    /* Where the worker has cut the text, its end may be the first half of a secret, and is dropped. */
    if (json_true(answer->json, "cut")) {
        AUTO_BUF struct buf text = answer->body;
        AUTO_BUF struct buf end = {0};
        answer->body = (struct buf){0};
        secrets_mask_piece(&answer->body, run_secrets(lookup->run), &end, buf_view(&text));
    }
    return true;
}

void reads_serve(struct request *request)
{
    static const struct lookup_ops kinds[] = {
        {"resolve", "read", EFFECT_READ, .accept = reads_accept_file},
        {"resolve", "list", EFFECT_LIST, .accept = reads_accept_walk},
        {"resolve", "search", EFFECT_SEARCH, .accept = reads_accept_walk},
        {"resolve_for_git", "git_status", EFFECT_LIST, .accept = reads_accept_git},
        {"resolve_for_git", "git_diff", EFFECT_READ, .accept = reads_accept_git},
        {"resolve_for_git", "git_log", EFFECT_LIST, .accept = reads_accept_git},
    };
    const cJSON *arguments = request_json(request);
    const char *path = json_text(arguments, "path");
    size_t kind = 0;
    while (!json_is(arguments, "type", kinds[kind].order))
        kind++;
    lookup_start(request, &kinds[kind], view_of(*path ? path : "."), json_copy(arguments));
}

static void reads_on_names(void *run, struct message *reply, const struct error *failure)
{
    AUTO_JSON cJSON *names = message_new("names");
    if (!failure)
        peer_send(run_client(run), names, buf_view(&reply->body));
}

void reads_send_names(struct run *run, const cJSON *op)
{
    (void)op;
    static const struct order_handlers handlers = {.done = reads_on_names};
    worker_query(draft_worker(run_parts(run)->draft), message_new("names"), VIEW(""), &handlers, run);
}
