#include "core/gate/person/grant_menu.h"

#include "core/gate/state.h"
#include "core/proto/menu.h"
#include "core/store/config_edit.h"

static const struct {
    const char *name;
    const char *member; /* of the `grant` event, which decides how the audit log keeps the subject */
    const char *scope;
} kinds[] = {
    [GRANT_COMMAND] = {"command", "command", "running this exact command"},
    [GRANT_FILE] = {"file", "path", "changes to this file"},
    [GRANT_FOLDER] = {"folder", "path", "changes to anything in this folder"},
    [GRANT_HOST] = {"host", "host", "connections to this host"},
    [GRANT_JOB_FOLDER] = {"job_folder", "path", "any job writing in this folder"},
    [GRANT_PORT] = {"port", "host", "publishing this port"},
    [GRANT_TOOL] = {"tool", "tool", "any call of the server's tool that has this pin"},
};

static bool is_configured(const struct run *run, const struct grant *grant)
{
    const cJSON *hosts = grant->kind == GRANT_HOST ? json_array(run_config(run)->json, "hosts") : NULL;
    const cJSON *item;
    cJSON_ArrayForEach(item, hosts) {
        struct host host;
        AUTO_BUF struct buf text = {0};
        if (host_parse(&host, view_of(item->valuestring), NULL))
            host_write(&text, &host);
        if (view_is(buf_view(&text), grant->subject))
            return true;
    }
    return false;
}

static char *label_of(const struct run *run, const struct grant *grant)
{
    AUTO_BUF struct buf label = {0};
    buf_format(&label, "%s ", kinds[grant->kind].name);
    secrets_mask(&label, run_secrets(run), view_of(grant->subject));
    return buf_take(&label);
}

/* Positions shift only when a grant is removed, so with the count of removals one names a grant exactly. */
static void set_op(cJSON *item, const char *type, const struct grants *grants, size_t position)
{
    cJSON *op = menu_set_op(item, type);
    json_set_integer(op, "position", (int64_t)position);
    json_set_integer(op, "removals", grants->removals);
}

/* Enter alone, however often it is pressed, never saves. */
static void offer_saving(cJSON *choices, const struct run *run, size_t position)
{
    cJSON *question = menu_add(choices, "Save to my config…", "for every run, in every project");
    AUTO_FREE char *title = string_format("Always allow %s?", run_grants(run)->items[position].subject);
    json_set_view(question, "title", view_of(title));
    menu_add(question, "No", "keep it for this run only");
    cJSON *yes = menu_add(question, "Yes", "it will never ask, in any project");
    AUTO_FREE char *note = string_format("Adds it to \"hosts\" in %s", run_config(run)->path);
    json_set_view(yes, "note", view_of(note));
    set_op(yes, "save_grant", run_grants(run), position);
}

static void add_item(cJSON *menu, const struct run *run, size_t position)
{
    const struct grant *grant = &run_grants(run)->items[position];
    bool configured = is_configured(run, grant);
    AUTO_FREE char *label = label_of(run, grant);
    cJSON *item = menu_add(menu, label, configured ? "in your config" : NULL);
    AUTO_FREE char *scope = string_format("Permits %s without asking: %s", kinds[grant->kind].scope,
                                          label + view_of(kinds[grant->kind].name).len + 1);
    json_set_view(item, "note", view_of(scope));
    json_set_view(item, "title", view_of(label));
    cJSON *revoke = menu_add(item, "Revoke", "for the rest of this run");
    json_set_string(revoke, "note",
                    "What is already running or connected keeps what it was given. A grant from your config or a flag "
                    "returns at the next start.");
    set_op(revoke, "revoke_grant", run_grants(run), position);
    if (grant->kind == GRANT_HOST && !configured)
        offer_saving(item, run, position);
}

void grant_menu_send(struct run *run, const cJSON *op)
{
    (void)op;
    AUTO_JSON cJSON *menu = menu_new("Grants", "Nothing is granted. Answering a request with a grants its scope.");
    json_set_string(menu, "verb", "opens");
    for (size_t i = 0; i < run_grants(run)->count; i++)
        add_item(menu, run, i);
    peer_send(run_client(run), menu, VIEW(""));
}

static const struct grant *chosen(struct run *run, const cJSON *op)
{
    int64_t position = json_integer(op, "position", -1);
    if (position >= 0 && (uint64_t)position < run_grants(run)->count &&
        json_integer(op, "removals", -1) == run_grants(run)->removals)
        return &run_grants(run)->items[position];
    events_notice(run_events(run), "warning", "The grants have changed since that list was made. Open /grants again.");
    return NULL;
}

static cJSON *grant_event(const struct run *run, const struct grant *grant, const char *change)
{
    cJSON *event = event_new(EVENT_GRANT);
    AUTO_BUF struct buf subject = {0};
    secrets_mask(&subject, run_secrets(run), view_of(grant->subject));
    json_set_string(event, "change", change);
    json_set_string(event, "kind", kinds[grant->kind].name);
    json_set_view(event, kinds[grant->kind].member, buf_view(&subject));
    json_set_string(event, "client", "ui");
    return event;
}

/* It takes effect even if the audit log fails, since it only takes away. */
void grant_menu_revoke(struct run *run, const cJSON *op)
{
    const struct grant *grant = chosen(run, op);
    if (!grant)
        return;
    AUTO_FREE char *label = label_of(run, grant);
    cJSON *event = grant_event(run, grant, "revoke");
    grants_remove(run_grants(run), grant);
    events_emit(run_events(run), event, VIEW(""));
    events_notice(run_events(run), "info", "Revoked the grant for the %s", label);
}

void grant_menu_save(struct run *run, const cJSON *op)
{
    const struct grant *grant = chosen(run, op);
    struct error err;
    if (!grant || grant->kind != GRANT_HOST)
        return;
    if (events_record(run_events(run), grant_event(run, grant, "save"), &err) &&
        config_save_host(run_config(run), grant->subject, &err))
        events_notice(run_events(run), "info", "Saved %s to \"hosts\" in %s", grant->subject, run_config(run)->path);
    else
        events_error(run_events(run), 0, &err);
}
