#include "core/gate/person/grant_list.h"

#include "core/gate/person/records.h"

static const struct {
    const char *name;
    const char *member; /* of the `grant` event, which decides how the audit log keeps the subject */
} kinds[] = {
    [GRANT_COMMAND] = {"command", "command"},
    [GRANT_FILE] = {"file", "path"},
    [GRANT_FOLDER] = {"folder", "path"},
    [GRANT_HOST] = {"host", "host"},
    [GRANT_JOB_FOLDER] = {"job_folder", "path"},
    [GRANT_PORT] = {"port", "host"},
    [GRANT_TOOL] = {"tool", "tool"},
};

static void grant_list_describe(cJSON *json, const char *member, const struct run *run, const struct grant *grant)
{
    AUTO_BUF struct buf subject = {0};
    secrets_mask(&subject, run_secrets(run), view_of(grant->subject));
    json_set_string(json, "kind", kinds[grant->kind].name);
    json_set_view(json, member, buf_view(&subject));
}

void grant_list_send(struct run *run, const cJSON *op)
{
    (void)op;
    const struct grants *grants = run_grants(run);
    const cJSON *hosts = json_array(run_config(run)->json, "hosts");
    AUTO_JSON cJSON *message = message_new("grant_list");
    json_set_integer(message, "removals", grants->removals);
    json_set_view(message, "config", view_of(run_config(run)->path));
    if (hosts)
        json_set(message, "saved_hosts", json_copy(hosts));
    cJSON *list = json_set(message, "grants", json_new_array());
    for (size_t i = 0; i < grants->count; i++)
        grant_list_describe(json_set(list, NULL, json_new_object()), "subject", run, &grants->items[i]);
    peer_send(run_client(run), message, VIEW(""));
}

/* Positions shift only when a grant is removed, so with the count of removals one names a grant exactly. */
static const struct grant *grant_list_find(struct run *run, const cJSON *op)
{
    int64_t position = json_integer(op, "position", -1);
    if (position >= 0 && (uint64_t)position < run_grants(run)->count &&
        json_integer(op, "removals", -1) == run_grants(run)->removals)
        return &run_grants(run)->items[position];
    events_notice(run_events(run), "warning", "The grants have changed since that list was made. Open /grants again.");
    return NULL;
}

static cJSON *grant_list_event(const struct run *run, const struct grant *grant, const char *change)
{
    cJSON *event = event_new(EVENT_GRANT);
    json_set_string(event, "change", change);
    grant_list_describe(event, kinds[grant->kind].member, run, grant);
    json_set_string(event, "client", "ui");
    return event;
}

/* It takes effect even if the audit log fails, since it only takes away. */
void grant_list_revoke(struct run *run, const cJSON *op)
{
    const struct grant *grant = grant_list_find(run, op);
    if (!grant)
        return;
    cJSON *event = grant_list_event(run, grant, "revoke");
    AUTO_FREE char *label =
        string_format("%s %s", kinds[grant->kind].name, json_text(event, kinds[grant->kind].member));
    grants_remove(run_grants(run), grant);
    events_emit(run_events(run), event, VIEW(""));
    events_notice(run_events(run), "info", "Revoked the grant for the %s", label);
}

/* The config's `hosts` were granted at the start. From then on they only mark what needs no saving. */
static void grant_list_on_saved(void *run, struct message *reply, const struct error *failure)
{
    if (json_array(reply->json, "hosts"))
        json_set(run_config(run)->json, "hosts", json_copy(json_array(reply->json, "hosts")));
    records_report(run, reply, failure);
}

void grant_list_save(struct run *run, const cJSON *op)
{
    static const struct order_handlers handlers = {.done = grant_list_on_saved};
    const struct grant *grant = grant_list_find(run, op);
    struct error err;
    if (!grant || grant->kind != GRANT_HOST)
        return;
    if (events_record(run_events(run), grant_list_event(run, grant, "save"), &err))
        worker_query(records_worker(run, RECORDS_CONFIG), message_new("host"), view_of(grant->subject), &handlers, run);
    else
        events_error(run_events(run), 0, &err);
}
