#include "ui/panes/lists.h"

#include "core/proto/menu.h"

#include <inttypes.h>

static void lists_describe_running_job(struct buf *note, const cJSON *job)
{
    AUTO_STRINGS struct strings folders = {0};
    json_strings(&folders, job, "folders");
    buf_format(note, "Running for %" PRId64 " s. It writes %s", json_integer(job, "running_ms", 0) / 1000,
               folders.count ? "in " : "nothing in the workspace");
    strings_join(note, &folders, ", ");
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
        if (running == (json_string(job, "ending") != NULL))
            continue;
        int64_t number = json_integer(job, "job", 0);
        AUTO_FREE char *label = string_format("%" PRId64 "  %s", number, json_text(job, "command"));
        AUTO_BUF struct buf note = {0};
        cJSON *item = menu_add(menu, label, running ? "running" : "ended");
        if (running) {
            lists_describe_running_job(&note, job);
            json_set_integer(menu_set_op(item, "stop_job"), "job", number);
        } else {
            buf_format(&note, "It %s", json_text(job, "ending"));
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
    {"Code and conversation", "undo the changes; the prompt returns to the draft", true, true},
    {"Conversation", "the files stay; the prompt returns to the draft", false, true},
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

static const struct list_kind {
    const char *type;
    cJSON *(*make_menu)(const cJSON *message);
} list_kinds[] = {
    {"job_list", lists_jobs_menu},
    {"mcp_list", lists_mcp_menu},
    {"turn_list", lists_rewind_menu},
};

cJSON *lists_make_menu(const cJSON *message)
{
    for (size_t i = 0; i < COUNT_OF(list_kinds); i++)
        if (json_is(message, "type", list_kinds[i].type))
            return list_kinds[i].make_menu(message);
    return NULL;
}
