#include "core/gate/files/reads.h"

#include "core/gate/files/lookup.h"
#include "core/gate/refusals.h"
#include "core/proto/quotation.h"

#define MAX_MENTION KIB(8)

/* Masks are put into bytes and taken out of them as UTF-8, and the agent would decode a value in UTF-16 past that. So
 * the worker appends such a file's text as UTF-8, for this check alone. */
static bool reads_check_decoded(struct lookup *lookup, struct error *err)
{
    struct buf *body = &lookup->answer.body;
    size_t start = size_min(body->len, (size_t)json_integer(lookup->answer.json, "decoded_at", -1));
    struct view text = view_from(buf_view(body), start);
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(lookup->run), text);
    bool clean = view_equal(buf_view(&masked), text);
    buf_truncate(body, start);
    return clean || error_set(err, ERROR_INVALID,
                              "%s holds a secret that cannot be masked in UTF-16; ask the user to save it as UTF-8",
                              lookup->place.name);
}

static bool reads_accept_file(struct lookup *lookup, struct error *err)
{
    if (!reads_check_decoded(lookup, err))
        return false;
    struct view bytes = buf_view(&lookup->answer.body);
    cJSON *fields = json_get(lookup->answer.json, "fields");
    AUTO_BUF struct buf masked = {0};
    /* A large file comes as a window and a tail. Masking changes the window's length, so it is measured again. */
    if (json_get(fields, "gap_at")) {
        secrets_mask(&masked, run_secrets(lookup->run),
                     view_slice(bytes, 0, (size_t)json_integer(fields, "gap_at", 0)));
        json_set_integer(fields, "gap_at", (int64_t)masked.len);
    }
    return true;
}

/* Masks the answer ahead of a cut, which could otherwise halve a secret. If the worker has cut it already, an end that
 * may be the first half of one is dropped. */
static void reads_mask_answer(struct lookup *lookup)
{
    AUTO_BUF struct buf text = lookup->answer.body;
    AUTO_BUF struct buf end = {0};
    lookup->answer.body = (struct buf){0};
    secrets_mask_piece(&lookup->answer.body, run_secrets(lookup->run), &end, buf_view(&text));
    if (!json_true(lookup->answer.json, "cut"))
        secrets_mask(&lookup->answer.body, run_secrets(lookup->run), buf_view(&end));
}

static bool reads_accept_git(struct lookup *lookup, struct error *err)
{
    (void)err;
    int64_t withheld = json_integer(lookup->answer.json, "withheld", 0);
    if (withheld > 0) {
        cJSON *event = refusals_event(&lookup->action, "read", "built-in", "a diff would show what may not be read");
        json_set_integer(event, "count", withheld);
        events_emit(run_events(lookup->run), event, VIEW(""));
    }
    reads_mask_answer(lookup);
    return true;
}

/* An instruction is on record before it is delivered. `keep` is the length to which a skill's description is cut. */
static bool reads_accept_instruction(struct lookup *lookup, struct error *err)
{
    struct message *answer = &lookup->answer;
    reads_mask_answer(lookup);
    buf_truncate(&answer->body, size_min(answer->body.len, (size_t)json_integer(answer->json, "keep", -1)));
    cJSON *event = event_new(EVENT_INSTRUCTIONS);
    json_set_string(event, "kind", lookup->kind->instruction);
    json_set_string(event, "path", lookup->path);
    json_set_integer(event, "size", (int64_t)answer->body.len);
    json_set_integer(event, "hidden", json_integer(answer->json, "hidden", 0));
    json_set_bool(event, "cut", answer->body.len > QUOTATION_MAX);
    return events_record(run_events(lookup->run), event, err);
}

/* A mention does what a tool would, so it needs the tool to be permitted. */
static bool reads_admit_mention(struct lookup *lookup, struct error *err)
{
    const struct place *place = &lookup->place;
    const char *tool = place->folder ? "list_files" : "read_file";
    struct ruling why;
    if (policy_permits_tool(run_policy(lookup->run), tool, &why))
        return true;
    cJSON *event = refusals_event(NULL, place->folder ? "list" : "read", why.layer, why.rule);
    json_set_view(event, "path", view_of(*place->name ? place->name : "."));
    events_emit(run_events(lookup->run), event, VIEW(""));
    return error_set(err, ERROR_FAILED, "the %s policy denies %s", why.layer, tool);
}

/* The queries for instructions and skills find only files of those kinds, whatever the agent names. */
static const struct lookup_kind kinds[] = {
    {"read", "resolve", "read", EFFECT_READ, .accept = reads_accept_file},
    {"list", "resolve", "list", .effect = EFFECT_LIST, .needs_settings = true},
    {"search", "resolve", "search", .effect = EFFECT_SEARCH, .needs_settings = true},
    {"git_status", "resolve_for_git", "git_status", EFFECT_LIST, .accept = reads_accept_git, .needs_settings = true},
    {"git_diff", "resolve_for_git", "git_diff", EFFECT_READ, .accept = reads_accept_git, .needs_settings = true},
    {"git_log", "resolve_for_git", "git_log", EFFECT_LIST, .accept = reads_accept_git, .needs_settings = true},
    {"instructions", "find_instructions", "attach", EFFECT_READ, .accept = reads_accept_instruction,
     .instruction = "project"},
    {"mention", "find_mention", "attach", .admit = reads_admit_mention, .may_be_final = true},
    {"skills", "skills", .may_be_final = true, .needs_settings = true},
    {"skill_offer", "find_skill_offer", "attach", .may_be_final = true, .accept = reads_accept_instruction,
     .instruction = "skill_offered"},
    {"skill", "find_skill_file", "attach", .may_be_final = true, .accept = reads_accept_instruction,
     .instruction = "skill", .needs_settings = true},
};

void reads_serve(struct request *request)
{
    const cJSON *arguments = request_json(request);
    const struct lookup_kind *kind = kinds;
    while (!json_is(arguments, "type", kind->request))
        kind++;
    struct view path = view_of(*json_text(arguments, "path") ? json_text(arguments, "path") : ".");
    struct ruling why;
    bool possible = !string_starts(kind->request, "skill") ||
                    policy_permits_tool(run_policy(request_run(request)), "read_skill", &why);
    /* The agent only points at a mention. The path comes from the gate's own copy of what the person typed. */
    if (kind->admit == reads_admit_mention) {
        struct view prompt = view_of(agent_turn(request_agent(request))->prompt);
        size_t at = (size_t)json_integer(arguments, "at", -1);
        possible = prompt_has_mention(prompt, at);
        path = view_slice(view_from(prompt, at + 1), 0, MAX_MENTION);
    }
    if (possible)
        lookup_start(request, kind, path);
    else
        request_refuse(request, &(struct error){ERROR_NOT_FOUND, "there is no such mention or skill"});
}

static void reads_on_names(void *run, struct message *reply, const struct error *failure)
{
    AUTO_JSON cJSON *names = message_new("names");
    if (!failure)
        peer_send(run_client(run), names, buf_view(&reply->body));
}

static void reads_list_names(void *run, struct message *reply, const struct error *failure)
{
    static const struct order_handlers handlers = {.done = reads_on_names};
    (void)reply, (void)failure;
    worker_query(draft_worker_for_reads(run_parts(run)->draft), message_new("names"), VIEW(""), &handlers, run);
}

void reads_send_names(struct run *run, const cJSON *op)
{
    static const struct order_handlers handlers = {.done = reads_list_names};
    (void)op;
    draft_check_settings(run_parts(run)->draft, &handlers, run);
}
