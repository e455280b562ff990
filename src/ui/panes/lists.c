#include "ui/panes/lists.h"

#include "core/base/utf8.h"
#include "core/proto/job_ending.h"
#include "core/proto/url.h"
#include "ui/catalog/catalog.h"
#include "ui/panes/draft_commands.h"
#include "ui/panes/menu.h"

#include <inttypes.h>

enum { JOB_LABEL_BYTES = 120 };

static void lists_describe_running_job(struct buf *note, const cJSON *job)
{
    buf_format(note, "Running for %" PRId64 " s", json_integer(job, "running_ms", 0) / 1000);
    const cJSON *ports = json_array(job, "ports");
    const cJSON *port;
    cJSON_ArrayForEach(port, ports) {
        buf_format(note, "%s127.0.0.1:%d", port == ports->child ? ". Published on " : ", ", port->valueint);
    }
    buf_append_byte(note, '.');
}

static void lists_add_jobs(cJSON *menu, const cJSON *jobs, bool running)
{
    const cJSON *job;
    cJSON_ArrayForEach(job, jobs) {
        if (running == (json_get(job, "ending") != NULL))
            continue;
        int64_t number = json_integer(job, "job", 0);
        struct view line = view_of(json_text(job, "command"));
        if (line.len > JOB_LABEL_BYTES)
            line.len = utf8_floor(line, JOB_LABEL_BYTES);
        AUTO_FREE char *label = string_format("%" PRId64 "  %.*s", number, VIEW_ARGS(line));
        AUTO_BUF struct buf note = {0};
        cJSON *item = menu_add(menu, label, running ? "running" : "ended");
        if (running) {
            lists_describe_running_job(&note, job);
            json_set_integer(menu_set_op(item, "stop_job"), "job", number);
        } else {
            buf_append_string(&note, "It ");
            job_ending_write(&note, json_get(job, "ending"));
        }
        json_set_view(item, "note", buf_view(&note));
    }
}

static cJSON *lists_jobs_menu(const cJSON *message)
{
    cJSON *menu = menu_new("Jobs", "No background job has been started.");
    json_set_string(menu, "verb", "stops it");
    lists_add_jobs(menu, json_array(message, "jobs"), true);
    lists_add_jobs(menu, json_array(message, "jobs"), false);
    return menu;
}

static const struct rewind_choice {
    const char *label;
    const char *detail;
    bool code;
    bool conversation;
} rewind_choices[] = {
    {"Code and conversation", "undo the changes; the prompt returns to the input", true, true},
    {"Conversation", "the files stay; the prompt returns to the input", false, true},
    {"Code", "undo the changes; the conversation stays", true, false},
};

static cJSON *lists_rewind_menu(const cJSON *message)
{
    cJSON *menu = menu_new("Rewind to before", "This conversation has no turns yet.");
    const cJSON *turns = json_array(message, "turns");
    const cJSON *turn;
    cJSON_ArrayForEach(turn, turns) {
        int64_t number = json_integer(turn, "turn", 0);
        AUTO_FREE char *detail = string_format("turn %" PRId64, number);
        AUTO_FREE char *title = string_format("Rewind to before \"%s\"", json_text(turn, "label"));
        cJSON *item = menu_add(menu, json_text(turn, "label"), detail);
        json_set_string(item, "title", title);
        for (size_t i = 0; i < COUNT_OF(rewind_choices); i++) {
            const struct rewind_choice *choice = &rewind_choices[i];
            cJSON *op = menu_set_op(menu_add(item, choice->label, choice->detail), "rewind");
            json_set_integer(op, "turn", number);
            json_set_bool(op, "code", choice->code);
            json_set_bool(op, "conversation", choice->conversation);
        }
    }
    return menu;
}

static cJSON *lists_mcp_menu(const cJSON *message)
{
    cJSON *menu = menu_new("MCP servers", "None is configured. Add one with holdfast mcp add.");
    json_set_string(menu, "verb", "reviews it");
    const cJSON *servers = json_array(json_get(message, "list"), "servers");
    const cJSON *server;
    cJSON_ArrayForEach(server, servers) {
        const char *pin = json_string(server, "pin");
        AUTO_FREE char *detail = string_format(
            "%s%s · pin %.8s · %s%s", json_text(server, "state"),
            json_integer(server, "withheld", 0) ? ", tools withheld" : "", pin ? pin : "none",
            json_is(server, "source", "repository") ? "from the repository · " : "", json_text(server, "confinement"));
        cJSON *item = menu_add(menu, json_text(server, "name"), detail);
        json_set_string(menu_set_op(item, "mcp"), "argument", json_text(server, "name"));
    }
    return menu;
}

static const char *lists_grant_scope(const cJSON *grant)
{
    static const char *const scopes[][2] = {
        {"command", "running this exact command"},
        {"file", "changes to this file"},
        {"folder", "changes to anything in this folder"},
        {"host", "connections to this host"},
        {"port", "publishing this port"},
        {"tool", "any call of the server's tool that has this pin"},
    };
    for (size_t i = 0; i < COUNT_OF(scopes); i++)
        if (json_is(grant, "kind", scopes[i][0]))
            return scopes[i][1];
    return "this";
}

static bool lists_host_is_saved(const cJSON *preferences, const char *subject)
{
    AUTO_STRINGS struct strings hosts = {0};
    json_strings(&hosts, preferences, "saved_hosts");
    for (size_t i = 0; i < hosts.count; i++) {
        struct host host;
        AUTO_BUF struct buf text = {0};
        if (host_parse(&host, view_of(hosts.items[i]), NULL))
            host_write(&text, &host);
        if (view_is(buf_view(&text), subject))
            return true;
    }
    return false;
}

static void lists_set_grant_op(cJSON *item, const char *type, const cJSON *message, int64_t position)
{
    cJSON *op = menu_set_op(item, type);
    json_set_integer(op, "position", position);
    json_set_integer(op, "removals", json_integer(message, "removals", 0));
}

/* Enter alone, however often it is pressed, never saves. */
static void lists_offer_saving(cJSON *choices, const cJSON *message, const char *config, const char *host,
                               int64_t position)
{
    cJSON *question = menu_add(choices, "Save to my config…", "for every run, in every project");
    AUTO_FREE char *title = string_format("Always allow %s?", host);
    json_set_string(question, "title", title);
    menu_add(question, "No", "keep it for this run only");
    cJSON *yes = menu_add(question, "Yes", "it will never ask, in any project");
    AUTO_FREE char *note = string_format("Adds it to \"hosts\" in %s", config);
    json_set_string(yes, "note", note);
    lists_set_grant_op(yes, "save_grant", message, position);
}

static void lists_add_grant(cJSON *menu, const cJSON *message, const cJSON *preferences, const cJSON *grant,
                            int64_t position)
{
    const char *subject = json_text(grant, "subject");
    bool host = json_is(grant, "kind", "host");
    bool saved = host && lists_host_is_saved(preferences, subject);
    AUTO_FREE char *label = string_format("%s %s", json_text(grant, "kind"), subject);
    AUTO_FREE char *note = string_format("Permits %s without asking: %s", lists_grant_scope(grant), subject);
    cJSON *item = menu_add(menu, label, saved ? "in your config" : NULL);
    json_set_string(item, "note", note);
    json_set_string(item, "title", label);
    cJSON *revoke = menu_add(item, "Revoke", "for the rest of this run");
    json_set_string(revoke, "note",
                    "What is already running or connected keeps what it was given. A grant from your config or a flag "
                    "returns at the next start.");
    lists_set_grant_op(revoke, "revoke_grant", message, position);
    if (host && !saved)
        lists_offer_saving(item, message, json_text(preferences, "config"), subject, position);
}

static cJSON *lists_grants_menu(const cJSON *message, const cJSON *preferences)
{
    cJSON *menu = menu_new("Grants", "Nothing is granted. Answering a request with a grants its scope.");
    json_set_string(menu, "verb", "opens");
    int64_t position = 0;
    const cJSON *grants = json_array(message, "grants");
    const cJSON *grant;
    cJSON_ArrayForEach(grant, grants)
        lists_add_grant(menu, message, preferences, grant, position++);
    return menu;
}

static cJSON *lists_models_menu(const cJSON *message)
{
    cJSON *menu = menu_new("Model", "The endpoint lists no model.");
    const cJSON *asked = json_get(message, "op");
    const cJSON *models = asked ? json_array(message, "models") : NULL;
    const cJSON *model;
    cJSON_ArrayForEach(model, models) {
        const char *id = json_text(model, "id");
        AUTO_BUF struct buf detail = {0};
        if (json_is(message, "model", id))
            buf_append_string(&detail, "now, ");
        catalog_describe(&detail, model);
        cJSON *item = menu_add(menu, id, buf_string(&detail));
        json_set_string(json_set(item, "op", json_copy(asked)), "argument", id);
    }
    return menu;
}

static cJSON *lists_conversations_menu(const cJSON *message)
{
    cJSON *menu = menu_new("Resume", "This workspace has no other conversation.");
    const cJSON *indexes = json_array(message, "conversations");
    const cJSON *index;
    cJSON_ArrayForEach(index, indexes) {
        int64_t turns = json_integer(index, "turns", 0);
        AUTO_FREE char *detail =
            string_format("%.10s · %" PRId64 " %s", json_text(index, "updated"), turns, turns == 1 ? "turn" : "turns");
        cJSON *item = menu_add(menu, json_text(index, "title"), detail);
        json_set_string(item, "note", json_text(index, "id"));
        json_set_string(menu_set_op(item, "resume"), "argument", json_text(index, "id"));
    }
    return menu;
}

static const struct list_kind {
    const char *type;
    cJSON *(*make_menu)(const cJSON *message);
} list_kinds[] = {
    {"job_list", lists_jobs_menu},       {"mcp_list", lists_mcp_menu},
    {"draft_list", draft_commands_menu}, {"turn_list", lists_rewind_menu},
    {"model_list", lists_models_menu},   {"conversation_list", lists_conversations_menu},
};

cJSON *lists_make_menu(const cJSON *message, const cJSON *preferences)
{
    if (json_is(message, "type", "grant_list"))
        return lists_grants_menu(message, preferences);
    for (size_t i = 0; i < COUNT_OF(list_kinds); i++)
        if (json_is(message, "type", list_kinds[i].type))
            return list_kinds[i].make_menu(message);
    return NULL;
}
