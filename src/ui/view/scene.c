#include "ui/view/scene.h"

#include "ui/view/agreement.h"
#include "ui/view/receipts.h"
#include "ui/view/tell.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SCENE_MAX_VIOLATIONS = 50, SCENE_MAX_CONTACTS = 1000 };

static void request_free(struct request *request)
{
    json_free_variable(&request->json);
    changeset_free(&request->changes);
}

void scene_free(struct scene *scene)
{
    json_free_variable(&scene->run);
    json_free_variable(&scene->boundaries);
    json_free_variable(&scene->servers);
    json_free_variable(&scene->violations);
    json_free_variable(&scene->result);
    json_free_variable(&scene->past_requests);
    free(scene->audit_head);
    free(scene->error);
    for (size_t i = 0; i < scene->request_count; i++)
        request_free(&scene->requests[i]);
    free(scene->requests);
    for (size_t i = 0; i < scene->contact_count; i++)
        free(scene->contacts[i].host);
    free(scene->contacts);
    story_free(&scene->story);
    contents_free(&scene->contents);
    shown_draft_free(&scene->draft);
    changeset_free(&scene->landed);
    changeset_free(&scene->turn_landed);
}

bool scene_busy(const struct scene *scene)
{
    size_t resting = 0;
    for (size_t i = 0; i < scene->request_count; i++)
        resting += scene->requests[i].resting;
    return scene->turn_running || scene->commands_running || scene->request_count > resting || scene->landings ||
           scene->draft_landing;
}

struct request *scene_request(const struct scene *scene, int64_t id)
{
    for (size_t i = 0; i < scene->request_count; i++)
        if (scene->requests[i].id == id)
            return &scene->requests[i];
    return NULL;
}

static void fold_settings(struct scene *scene, const struct occurrence *event)
{
    if (!scene->run)
        scene->run = json_new_object();
    /* Another model has another window, which its first answer will tell. */
    if (json_string(event->json, "model") && !json_is(scene->run, "model", json_text(event->json, "model")))
        scene->context_window = 0;
    const cJSON *member;
    cJSON_ArrayForEach(member, event->json)
        json_set(scene->run, member->string, json_copy(member));
}

/* `run_start` has the first branch, and any event may have a later one. */
static void fold_head(struct scene *scene, const cJSON *head)
{
    if (!head || !scene->run)
        return;
    cJSON_DeleteItemFromObjectCaseSensitive(scene->run, "branch");
    AUTO_FREE char *detached = string_format("%.7s (detached)", json_text(head, "commit"));
    json_set_string(scene->run, "branch", json_string(head, "commit") ? detached : json_string(head, "branch"));
}

/* The conversation has shrunk, and only the next answer will tell how far. */
static void fold_shrinking(struct scene *scene, const struct occurrence *event)
{
    scene->context_used = 0;
    if (event->kind == EVENT_REWIND)
        json_free_variable(&scene->story.plan);
}

static void fold_turn(struct scene *scene, const struct occurrence *event)
{
    scene->turn_running = event->kind == EVENT_TURN_START;
    scene->resumable = true;
    if (scene->turn_running)
        changeset_free(&scene->turn_landed);
    else if (!scene->watched)
        receipts_tell_unselected(&scene->story, &scene->draft);
}

static void fold_session(struct scene *scene, const struct occurrence *event)
{
    if (!string_equal(scene->draft.id, json_text(event->json, "session_id")))
        shown_draft_clear(&scene->draft);
    changeset_free(&scene->landed);
    changeset_free(&scene->turn_landed);
    scene->resumable = json_true(event->json, "resumed");
    scene->tokens = 0;
    scene->cost_usd = 0;
    scene->cost_unknown = false;
}

static void fold_command(struct scene *scene, const struct occurrence *event)
{
    if (json_get(event->json, "server"))
        return;
    scene->direct |= json_is(event->json, "access", "direct");
    size_t *running = json_get(event->json, "job") ? &scene->jobs_running : &scene->commands_running;
    if (event->kind == EVENT_EXEC_START)
        (*running)++;
    else if (*running)
        (*running)--;
}

static void fold_violation(struct scene *scene, const struct occurrence *event)
{
    if (!scene->violations)
        scene->violations = json_new_array();
    json_set(scene->violations, NULL, json_copy(event->json));
    if (++scene->violation_count > SCENE_MAX_VIOLATIONS)
        cJSON_DeleteItemFromArray(scene->violations, 0);
}

static void fold_content(struct scene *scene, const struct occurrence *event)
{
    if (*json_text(event->json, "sha256"))
        contents_add(&scene->contents, json_text(event->json, "sha256"), event->body);
}

static bool scene_request_rests(const struct scene *scene, const cJSON *request)
{
    return json_string(request, "draft") && !scene->turn_running && !scene->commands_running;
}

static void fold_draft(struct scene *scene, const struct occurrence *event)
{
    shown_draft_apply(&scene->draft, event->json, &scene->contents);
    if (scene->draft.incomplete)
        return;
    receipts_tell_conflicts(&scene->story, &scene->draft.changes);
    receipts_tell_left_out(&scene->story, &scene->draft.changes);
    /* A request outlives an event that changes nothing of its own, such as one about ignored output. */
    for (size_t i = 0; i < scene->request_count; i++)
        if (scene->requests[i].whole)
            shown_draft_complete(&scene->draft, scene->requests[i].json, &scene->contents);
}

static void fold_request(struct scene *scene, const struct occurrence *event)
{
    struct request *request = ARRAY_PUSH(scene->requests, scene->request_count);
    *request = (struct request){.json = json_copy(event->json), .id = json_integer(event->json, "request", 0)};
    request->resting = event->resting;
    request->whole = request->resting && !scene->watched && agreement_with_draft(event->json, &scene->draft);
    if (request->whole) {
        shown_draft_complete(&scene->draft, event->json, &scene->contents);
        return;
    }
    const cJSON *effects = json_array(event->json, "effects");
    const cJSON *effect;
    cJSON_ArrayForEach(effect, effects) {
        if (json_get(effect, "after"))
            changeset_add(&request->changes, effect, &scene->contents);
    }
    changeset_add_summary(&request->changes, json_get(event->json, "summary"));
}

static void fold_approval(struct scene *scene, const struct occurrence *event)
{
    struct request *request = scene_request(scene, json_integer(event->json, "request", -1));
    if (!request)
        return;
    scene->draft_landing |= request->resting && json_is(event->json, "answer", "once");
    request_free(request);
    size_t later = --scene->request_count - (size_t)(request - scene->requests);
    memmove(request, request + 1, later * sizeof *request);
}

static void fold_change(struct scene *scene, const struct occurrence *event)
{
    changeset_add(&scene->landed, event->json, &scene->contents);
    changeset_add(&scene->turn_landed, event->json, &scene->contents);
}

static void fold_landing(struct scene *scene, const struct occurrence *event)
{
    scene->draft_landing &= !json_get(event->json, "draft");
    if (!json_true(event->json, "landed"))
        return;
    changeset_add_summary(&scene->landed, json_get(event->json, "summary"));
    changeset_add_summary(&scene->turn_landed, json_get(event->json, "summary"));
}

static void fold_egress(struct scene *scene, const struct occurrence *event)
{
    /* A host that was refused was not contacted. */
    if (json_is(event->json, "outcome", "denied") || json_is(event->json, "outcome", "rejected"))
        return;
    AUTO_FREE char *host =
        string_format("%s:%" PRId64, json_text(event->json, "host"), json_integer(event->json, "port", 0));
    size_t i = 0;
    while (i < scene->contact_count && !string_equal(scene->contacts[i].host, host))
        i++;
    if (i == SCENE_MAX_CONTACTS)
        return;
    if (i == scene->contact_count)
        ARRAY_PUSH(scene->contacts, scene->contact_count)->host = string_copy(host);
    scene->contacts[i].sent += json_integer(event->json, "bytes_sent", 0);
    scene->contacts[i].received += json_integer(event->json, "bytes_received", 0);
}

static void fold_boundary(struct scene *scene, const struct occurrence *event)
{
    if (!scene->boundaries)
        scene->boundaries = json_new_object();
    if (json_is(event->json, "id", "transactions"))
        scene->direct = json_is(event->json, "status", "open");
    json_set(scene->boundaries, json_text(event->json, "id"), json_copy(event->json));
}

static void fold_server(struct scene *scene, const struct occurrence *event)
{
    if (!scene->servers)
        scene->servers = json_new_object();
    json_set(scene->servers, json_text(event->json, "name"), json_copy(event->json));
}

static void fold_usage(struct scene *scene, const struct occurrence *event)
{
    int64_t tokens = json_integer(event->json, "input_tokens", 0) + json_integer(event->json, "output_tokens", 0);
    if (tokens > 0 && tokens < INT64_MAX - scene->tokens)
        scene->tokens += tokens;
    scene->context_used = tokens;
    scene->context_window = json_integer(event->json, "context_window", 0);
    scene->cost_usd += json_number(event->json, "cost_usd", 0);
    scene->cost_unknown |= !json_get(event->json, "cost_usd");
}

static void fold_error(struct scene *scene, const struct occurrence *event)
{
    string_replace(&scene->error, json_text(event->json, "message"));
}

static void fold_result(struct scene *scene, const struct occurrence *event)
{
    json_free_variable(&scene->result);
    scene->result = json_copy(event->json);
}

static void (*const folds[])(struct scene *scene, const struct occurrence *event) = {
    [EVENT_RUN_START] = fold_settings, [EVENT_SETTINGS] = fold_settings,
    [EVENT_TURN_START] = fold_turn,    [EVENT_POLICY_VIOLATION] = fold_violation,
    [EVENT_CONTENT] = fold_content,    [EVENT_APPROVAL_REQUEST] = fold_request,
    [EVENT_APPROVAL] = fold_approval,  [EVENT_EXEC_START] = fold_command,
    [EVENT_EXEC_END] = fold_command,   [EVENT_FILE_CHANGE] = fold_change,
    [EVENT_EGRESS] = fold_egress,      [EVENT_BOUNDARY] = fold_boundary,
    [EVENT_USAGE] = fold_usage,        [EVENT_ERROR] = fold_error,
    [EVENT_TURN_END] = fold_turn,      [EVENT_RESULT] = fold_result,
    [EVENT_MCP_SERVER] = fold_server,  [EVENT_LANDING] = fold_landing,
    [EVENT_SESSION] = fold_session,    [EVENT_COMPACTION] = fold_shrinking,
    [EVENT_REWIND] = fold_shrinking,   [EVENT_DRAFT] = fold_draft,
};

void scene_apply(struct scene *scene, const cJSON *json, struct view body)
{
    const struct event_descriptor *descriptor = event_of(json);
    if (!descriptor)
        return;
    const struct request *request = scene_request(scene, json_integer(json, "request", -1));
    struct occurrence event = {descriptor->kind,
                               json,
                               body,
                               request ? request->json : NULL,
                               &scene->contents,
                               request ? request->resting : scene_request_rests(scene, json),
                               scene->watched};
    tell_event(&scene->story, &event);
    if (event.kind < COUNT_OF(folds) && folds[event.kind])
        folds[event.kind](scene, &event);
    fold_head(scene, json_get(json, "head"));
    if (json_string(json, "audit_head"))
        string_replace(&scene->audit_head, json_text(json, "audit_head"));
}
