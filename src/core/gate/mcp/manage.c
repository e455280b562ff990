#include "core/gate/mcp/manage.h"

#include "core/gate/mcp/review.h"
#include "core/gate/mcp/roster.h"
#include "core/gate/store.h"

static struct mcp_member *manage_find(const struct run *run, const char *name, struct error *err)
{
    AUTO_BUF struct buf known = {0};
    struct mcp_member *member;
    for (size_t i = 0; (member = mcp_roster_member(run, i)); i++) {
        if (string_equal(member->declared->name, name))
            return member;
        buf_format(&known, "%s%s", i ? ", " : "the servers are ", member->declared->name);
    }
    error_format(err, ERROR_USAGE, "there is no MCP server \"%s\"; %s", name,
                 known.len ? buf_string(&known) : "add one with holdfast mcp add");
    return NULL;
}

static void manage_send_list(struct run *run)
{
    AUTO_JSON cJSON *message = message_new("mcp_list");
    json_set(message, "list", mcp_roster_describe(run));
    json_set_view(message, "config", view_of(run_config(run)->path));
    peer_send(run_client(run), message, VIEW(""));
}

static void manage_on_saved(void *run, struct message *reply, const struct error *failure)
{
    (void)reply;
    if (failure)
        run_fail(run, failure);
    else
        run_end(run, "done", STATUS_DONE, NULL);
}

/* Has the entry written to the config, or removed if it is NULL, and then ends the run. */
static void manage_save(struct run *run, const char *name, const cJSON *entry)
{
    cJSON *order = message_new("server");
    json_set_string(order, "name", name);
    if (entry)
        json_set(order, "entry", json_copy(entry));
    store_ask(run, order, VIEW(""), manage_on_saved, run);
}

/* An entry approves nothing, so the client's word for it and for the hash of its launch is enough. */
static bool manage_add(struct run *run, const char *name, const cJSON *op, struct error *err)
{
    if (json_get(json_get(run_config(run)->json, "mcpServers"), name))
        return error_set(err, ERROR_USAGE, "your config has a server %s already; remove it first", name);
    if (!events_record(run_events(run), mcp_review_event(NULL, name, false, "added", json_text(op, "launch")), err))
        return false;
    manage_save(run, name, json_get(op, "entry"));
    return true;
}

static bool manage_remove(struct run *run, const char *name, struct error *err)
{
    const struct mcp_member *member = manage_find(run, name, err);
    if (!member)
        return false;
    const struct mcp_server *server = member->declared;
    cJSON *event = mcp_review_event(NULL, name, server->from_repository, "removed", mcp_launch_hash(server).hex);
    if (!events_record(run_events(run), event, err) || !mcp_pin_remove(run_folders(run), run_root(run), server, err))
        return false;
    if (server->from_repository)
        run_end(run, "done", STATUS_DONE, NULL);
    else
        manage_save(run, name, NULL);
    return true;
}

static bool manage_review(struct run *run, const char *name, struct error *err)
{
    struct mcp_member *member = manage_find(run, name, err);
    if (member)
        mcp_review_begin(member);
    return member != NULL;
}

static bool manage_serve_command(struct run *run, const cJSON *op, struct error *err)
{
    const struct options *options = run_options(run);
    mcp_roster_warn(run);
    if (options->command == COMMAND_MCP_APPROVE)
        return manage_review(run, options->operands.items[0], err);
    manage_send_list(run);
    if (options->command == COMMAND_MCP_ADD)
        return manage_add(run, options->operands.items[0], op, err);
    if (options->command == COMMAND_MCP_REMOVE)
        return manage_remove(run, options->operands.items[0], err);
    run_end(run, "done", STATUS_DONE, NULL);
    return true;
}

void mcp_manage_serve(struct run *run, const cJSON *op)
{
    struct error err;
    if (options_are_about_mcp(run_options(run))) {
        if (!manage_serve_command(run, op, &err))
            run_fail(run, &err);
    } else if (!json_string(op, "argument")) {
        manage_send_list(run);
    } else if (!manage_review(run, json_text(op, "argument"), &err)) {
        events_error(run_events(run), 0, &err);
    }
}
