#include "core/store/mcp_queries.h"

#include "core/proto/event.h"
#include "core/proto/fields.h"
#include "core/proto/launch.h"
#include "core/store/choices.h"
#include "core/store/mcp_entry.h"
#include "core/store/mcp_expand.h"
#include "core/store/mcp_offers.h"
#include "core/store/mcp_proposals.h"
#include "core/store/openings.h"

#include <stdlib.h>

void mcp_queries_declare(struct query *query, const struct mcp_servers *servers, const struct policy *policy,
                         const char *root)
{
    struct ruling why;
    cJSON *json = json_set(query->reply.json, "mcp", json_new_object());
    cJSON *list = json_set(json, "servers", json_new_array());
    for (size_t i = 0; i < servers->count; i++) {
        const struct mcp_server *server = &servers->items[i];
        cJSON *item = json_set(list, NULL, mcp_entry_describe(server));
        json_set_bool(item, "from_repository", server->from_repository);
        if (policy_permits_mcp_server(policy, server->name, server->url, &why))
            continue;
        cJSON *blocked = json_set(item, "blocked", json_new_object());
        json_set_string(blocked, "layer", why.layer);
        json_set_view(blocked, "rule", view_of(why.rule));
    }
    json_set_strings(json, "warnings", &servers->warnings);
    json_set_integer(json, "network", policy_network(policy));
    json_set_bool(json, "permits_direct", policy_permits_sandbox(policy, TIER_DIRECT, &why));
    json_set_bool(json, "permits_reduced", policy_permits_sandbox(policy, TIER_REDUCED, &why));
    AUTO_FREE char *own_root = string_copy(root);
    const struct mcp_facts facts = {.query = query, .json = json, .servers = *servers, .root = own_root};
    json_set(json, "list", mcp_facts_list(&facts));
    json_set(query->reply.json, "openings", openings_describe(&facts));
}

static bool mcp_queries_find(size_t *index, const struct mcp_facts *facts, const char *name, struct error *err)
{
    AUTO_BUF struct buf known = {0};
    for (*index = 0; *index < facts->servers.count; ++*index) {
        if (string_equal(facts->servers.items[*index].name, name))
            return true;
        buf_format(&known, "%s%s", *index ? ", " : "the servers are ", facts->servers.items[*index].name);
    }
    return error_set(err, ERROR_USAGE, "there is no MCP server \"%s\"; %s", name,
                     known.len ? buf_string(&known) : "add one with holdfast mcp add");
}

static void mcp_queries_add_secret(void *fields, const char *name, struct view value)
{
    field_add(fields, view_of(name));
    field_add(fields, value);
}

/* A variable may hold any bytes, so these travel as fields. */
static void mcp_queries_write_details(struct buf *body, const struct mcp_server *ready)
{
    if (ready->url) {
        field_add(body, view_of(ready->url));
        for (size_t i = 0; i < ready->headers.count; i++)
            field_add(body, view_of(ready->headers.items[i]));
        return;
    }
    CLEANUP(buf_wipe) struct buf line = {0};
    strings_join(&line, &ready->arguments, " ");
    field_add(body, buf_view(&line));
    field_add(body, view_of(ready->folder));
    launch_add_list(body, &ready->arguments);
    launch_add_list(body, &ready->variables);
}

/* This is the one place where a server's variables are filled in, and only an approved server's are. */
static bool mcp_queries_write_launch(struct buf *body, const struct mcp_subject *subject, struct error *err)
{
    if (subject->standing != MCP_APPROVED)
        return error_set(err, subject->why.kind, "%s", subject->why.message);
    CLEANUP(buf_wipe) struct buf secrets = {0};
    CLEANUP(mcp_server_free) struct mcp_server ready = {0};
    const struct mcp_facts *facts = subject->facts;
    const struct mcp_expansion with = {&facts->query->config, facts->root, mcp_queries_add_secret, &secrets};
    if (!mcp_expand(&ready, subject->server, &with, err))
        return error_prefix(err, "the MCP server %s cannot start", subject->server->name);
    field_add(body, buf_view(&secrets));
    mcp_queries_write_details(body, &ready);
    return true;
}

static void mcp_queries_assess(struct query *query, const struct mcp_subject *subject)
{
    cJSON *reply = query->reply.json;
    struct error why;
    mcp_offers_assess(reply, subject, json_true(query->asked->json, "in_review"));
    if (!json_true(query->asked->json, "to_start") || mcp_queries_write_launch(&query->reply.body, subject, &why))
        return;
    message_set_error(json_set(reply, "obstacle", json_new_object()), &why);
    if (subject->standing == MCP_APPROVED)
        mcp_offers_warn(reply,
                        string_format("The MCP server %s is not started: %s", subject->server->name, why.message),
                        "built-in", why.kind == ERROR_DENIED ? "a repository's server gets no key" : NULL);
}

static bool mcp_queries_answer_about_server(struct query *query, const struct mcp_facts *facts, struct error *err)
{
    size_t index;
    if (!mcp_queries_find(&index, facts, json_text(query->asked->json, "name"), err))
        return false;
    AUTO_MCP_SUBJECT struct mcp_subject subject;
    mcp_subject_load(&subject, facts, index);
    if (message_is(query->asked, "mcp_propose_launch"))
        return mcp_propose_launch(query->reply.json, &subject, err);
    if (message_is(query->asked, "mcp_propose_tools"))
        return mcp_propose_tools(query->reply.json, &subject, err);
    if (message_is(query->asked, "mcp_assess")) {
        mcp_queries_assess(query, &subject);
        return true;
    }
    if (!mcp_proposal_save(&subject, json_get(query->asked->json, "pin"), err))
        return false;
    json_set(query->reply.json, "openings", openings_describe(facts));
    return true;
}

/* Adds the `event` to record, and lends the query that then makes the change. */
static cJSON *mcp_queries_plan_change(cJSON *reply, const char *name, bool from_repository, const char *change,
                                      const char *launch)
{
    cJSON *event = json_set(reply, "event", event_new(EVENT_MCP_PIN));
    mcp_proposal_describe_change(event, name, from_repository, change, launch);
    cJSON *next = json_set(reply, "change", message_new("mcp_change"));
    json_set_string(next, "name", name);
    return next;
}

/* An entry approves nothing, so the client's word for it and for the hash of its launch is enough. */
static bool mcp_queries_plan_adding(struct query *query, const char *name, const cJSON *op, struct error *err)
{
    if (json_get(json_get(query->config.json, "mcpServers"), name))
        return error_set(err, ERROR_USAGE, "your config has a server %s already; remove it first", name);
    cJSON *next = mcp_queries_plan_change(query->reply.json, name, false, "added", json_text(op, "launch"));
    if (json_get(op, "entry"))
        json_set(next, "entry", json_copy(json_get(op, "entry")));
    return true;
}

/* A command names its server on the command line. On the screen, the op may name one to review. */
static bool mcp_queries_manage(struct query *query, const struct mcp_facts *facts, struct error *err)
{
    const struct options *options = query->store->options;
    const cJSON *op = json_get(query->asked->json, "op");
    const char *name = json_string(op, "argument");
    bool reviewing = name != NULL;
    if (options_are_about_mcp(options)) {
        name = options->operands.count ? options->operands.items[0] : "";
        reviewing = options->command == COMMAND_MCP_APPROVE;
    }
    if (!reviewing) {
        cJSON *message = json_set(query->reply.json, "list", message_new("mcp_list"));
        json_set(message, "list", mcp_facts_list(facts));
        json_set_view(message, "config", view_of(query->config.path));
    }
    if (options->command == COMMAND_MCP_ADD)
        return mcp_queries_plan_adding(query, name, op, err);
    if (!reviewing && options->command != COMMAND_MCP_REMOVE)
        return true;
    size_t index;
    if (!mcp_queries_find(&index, facts, name, err))
        return false;
    if (reviewing) {
        json_set_integer(query->reply.json, "review", (int64_t)index);
        return true;
    }
    const struct mcp_server *server = &facts->servers.items[index];
    cJSON *next = mcp_queries_plan_change(query->reply.json, name, server->from_repository, "removed",
                                          mcp_launch_hash(server).hex);
    json_set_bool(next, "removing", true);
    return true;
}

static bool mcp_queries_change(struct query *query, const struct mcp_facts *facts, struct error *err)
{
    const char *name = json_text(query->asked->json, "name");
    if (!json_true(query->asked->json, "removing"))
        return choices_save_server(query->config.path, name, json_get(query->asked->json, "entry"), err);
    size_t index;
    if (!mcp_queries_find(&index, facts, name, err))
        return false;
    const struct mcp_server *server = &facts->servers.items[index];
    return mcp_pin_remove(&query->store->folders, facts->root, server, err) &&
           (server->from_repository || choices_save_server(query->config.path, name, NULL, err));
}

static void mcp_queries_free_facts(struct mcp_facts *facts)
{
    mcp_servers_free(&facts->servers);
    free(facts->root);
}

bool mcp_queries_answer(struct query *query, struct error *err)
{
    struct view fields = buf_view(&query->asked->body);
    CLEANUP(mcp_queries_free_facts)
    struct mcp_facts facts = {
        .query = query, .json = json_get(query->asked->json, "facts"), .root = field_take(&fields)};
    field_next(&fields, &facts.listing);
    const cJSON *server;
    cJSON_ArrayForEach(server, json_array(facts.json, "servers"))
        if (!mcp_servers_add(&facts.servers, server, json_true(server, "from_repository")))
            return error_set(err, ERROR_INVALID, "the list of MCP servers is malformed");
    if (message_is(query->asked, "mcp_manage"))
        return mcp_queries_manage(query, &facts, err);
    if (message_is(query->asked, "mcp_change"))
        return mcp_queries_change(query, &facts, err);
    return mcp_queries_answer_about_server(query, &facts, err);
}
