#include "core/gate/person/grant_list.h"

#include "core/gate/person/records.h"
#include "core/gate/store.h"

/* Each kind's name, and the member of the `grant` event that decides how the audit log keeps its subject. */
static const char *const kinds[][2] = {
    [GRANT_COMMAND] = {"command", "command"}, [GRANT_FILE] = {"file", "path"}, [GRANT_HOST] = {"host", "host"},
    [GRANT_PORT] = {"port", "host"},          [GRANT_TOOL] = {"tool", "tool"},
};

static void grant_list_describe(cJSON *json, const char *member, const struct run *run, const struct grant *grant)
{
    AUTO_BUF struct buf subject = {0};
    secrets_mask(&subject, run_secrets(run), view_of(grant->subject));
    json_set_string(json, "kind", kinds[grant->kind][0]);
    json_set_view(json, member, buf_view(&subject));
}

void grant_list_send(struct run *run, const cJSON *op)
{
    (void)op;
    const struct grants *grants = run_grants(run);
    AUTO_JSON cJSON *message = message_new("grant_list");
    json_set_integer(message, "removals", grants->removals);
    cJSON *list = json_set(message, "grants", json_new_array());
    for (size_t i = 0; i < grants->count; i++)
        grant_list_describe(json_set(list, NULL, json_new_object()), "subject", run, &grants->items[i]);
    peer_send(run_client(run), message, VIEW(""));
}

/* Positions shift only when a grant is removed, so with the count of removals one names a grant exactly. */
void grant_list_change(struct run *run, const cJSON *op)
{
    struct grants *grants = run_grants(run);
    uint64_t position = (uint64_t)json_integer(op, "position", -1);
    if (position >= grants->count || json_integer(op, "removals", -1) != grants->removals) {
        events_notice(run_events(run), "warning",
                      "The grants have changed since that list was made. Open /grants again.");
        return;
    }
    const struct grant *grant = &grants->items[position];
    bool saving = json_is(op, "type", "save_grant");
    if (saving && grant->kind != GRANT_HOST)
        return;
    cJSON *event = event_new(EVENT_GRANT);
    json_set_string(event, "change", saving ? "save" : "revoke");
    grant_list_describe(event, kinds[grant->kind][1], run, grant);
    json_set_string(event, "client", "ui");
    struct error err;
    if (!saving) {
        /* It takes effect even if the audit log fails, since it only takes away. */
        grants_remove(grants, grant);
        events_emit(run_events(run), event, VIEW(""));
    } else if (events_record(run_events(run), event, &err)) {
        store_ask(run, message_new("host"), view_of(grant->subject), records_report, run);
    } else {
        events_error(run_events(run), 0, &err);
    }
}
