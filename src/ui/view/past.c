#include "ui/view/past.h"

#include "ui/view/tell.h"

static void past_tell(struct scene *scene, enum event_kind kind, const cJSON *json, struct view body,
                      const cJSON *request)
{
    tell_event(&scene->story, &(struct occurrence){.kind = kind,
                                                   .json = json,
                                                   .body = body,
                                                   .request = request,
                                                   .contents = &scene->contents,
                                                   .resting = json_string(request, "draft") && !scene->past_turn_open});
}

static cJSON *take_request(const struct scene *scene, const cJSON *approval)
{
    cJSON *request;
    cJSON_ArrayForEach(request, scene->past_requests) {
        if (json_integer(request, "request", 0) == json_integer(approval, "request", -1))
            return cJSON_DetachItemViaPointer(scene->past_requests, request);
    }
    return NULL;
}

static void end_run(struct scene *scene)
{
    AUTO_JSON cJSON *ending = json_new_object();
    json_set_string(ending, "answer", "cancelled");
    json_set_string(ending, "stop_reason", "the run ended during this turn");
    const cJSON *request;
    cJSON_ArrayForEach(request, scene->past_requests)
        past_tell(scene, EVENT_APPROVAL, ending, VIEW(""), request);
    json_free_variable(&scene->past_requests);
    if (scene->past_turn_open)
        past_tell(scene, EVENT_TURN_END, ending, VIEW(""), NULL);
    scene->past_turn_open = false;
    tell_run_over(&scene->story);
}

void past_apply(struct scene *scene, const cJSON *event, struct view body)
{
    const struct event_descriptor *descriptor = event_of(event);
    if (!event)
        end_run(scene);
    if (!descriptor)
        return;
    enum event_kind kind = descriptor->kind;
    if (kind == EVENT_TURN_START || kind == EVENT_TURN_END)
        scene->past_turn_open = kind == EVENT_TURN_START;
    if (kind == EVENT_FILE_CHANGE)
        changeset_add(&scene->landed, event, &scene->contents);
    if (kind == EVENT_LANDING && json_true(event, "landed"))
        changeset_add_summary(&scene->landed, json_get(event, "summary"));
    if (kind == EVENT_CONTENT || kind == EVENT_USAGE || kind == EVENT_COMPACTION || kind == EVENT_REWIND) {
        /* The audit head and the model are those of this run. */
        AUTO_JSON cJSON *lasting = json_copy(event);
        cJSON_DeleteItemFromObjectCaseSensitive(lasting, "audit_head");
        cJSON_DeleteItemFromObjectCaseSensitive(lasting, "context_window");
        scene_apply(scene, lasting, body);
    } else if (kind == EVENT_APPROVAL_REQUEST) {
        /* Only its outcome is told, since nothing is proposed any more. */
        if (!scene->past_requests)
            scene->past_requests = json_new_array();
        json_set(scene->past_requests, NULL, json_copy(event));
    } else {
        AUTO_JSON cJSON *request = kind == EVENT_APPROVAL ? take_request(scene, event) : NULL;
        past_tell(scene, kind, event, body, request);
    }
}
