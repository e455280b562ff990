#include "core/gate/changes/edits.h"

#include "core/gate/changes/landing.h"

static void edits_on_done(struct landing *landing, const struct error *failure)
{
    cJSON *fields = json_new_object();
    cJSON *paths = json_set(fields, "paths", json_new_array());
    cJSON *digests = json_set(fields, "digests", json_new_array());
    for (size_t i = 0; i < landing->changes.count && !failure; i++) {
        const struct change *change = &landing->changes.items[i]->change;
        json_set_view(paths, NULL, view_of(change->place.name));
        json_set_string(digests, NULL, change->after.digest.hex);
    }
    request_reply(landing->context, failure, fields, VIEW(""));
}

void edits_serve(struct request *request)
{
    static const char *const members[] = {"changes", NULL};
    struct run *run = request_run(request);
    const struct landing landing = {
        .kind = LANDING_EDIT, .action.origin = request_origin(request), .done = edits_on_done, .context = request};
    cJSON *order = message_new("edit");
    json_copy_members(order, request_json(request), members);
    json_set_bool(order, "plan", run_mode(run) == MODE_PLAN);
    landing_start(run, &landing, order, request_body(request));
}
