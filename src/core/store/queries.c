#include "core/store/queries.h"

#include "core/decide/audit/identity.h"
#include "core/decide/audit/key_files.h"
#include "core/decide/policy/contents.h"
#include "core/decide/policy/sink.h"
#include "core/proto/fields.h"
#include "core/store/choices.h"
#include "core/store/config_file.h"
#include "core/store/credentials.h"
#include "core/store/endpoint.h"
#include "core/store/launcher_setup.h"
#include "core/store/layer_place.h"
#include "core/store/layers.h"
#include "core/store/mcp_declared.h"
#include "core/store/mcp_queries.h"
#include "core/store/policy/parse.h"
#include "core/store/policy_archive.h"
#include "core/store/safe_variables.h"
#include "core/store/sink_plan.h"
#include "core/store/state_folders.h"

#include <stdlib.h>
#include <string.h>

/* Gives a field for each host that the config or --allow-host grants, in the form that a grant has. */
static bool queries_list_hosts(struct query *query, struct error *err)
{
    AUTO_STRINGS struct strings hosts = {0};
    json_strings(&hosts, query->config.json, "hosts");
    strings_extend(&hosts, &query->store->options->hosts);
    for (size_t i = 0; i < hosts.count; i++) {
        struct host host;
        if (!host_parse(&host, view_of(hosts.items[i]), err))
            return error_set(err, ERROR_USAGE, "--allow-host takes HOST or HOST:PORT, with no scheme or path: %s",
                             err->message);
        AUTO_BUF struct buf subject = {0};
        host_write(&subject, &host);
        field_add(&query->reply.body, buf_view(&subject));
    }
    return true;
}

static bool queries_load_config(struct query *query, struct error *err)
{
    const struct folders *folders = &query->store->folders;
    if (!folders->home) {
        *err = query->store->unfound;
        return false;
    }
    if (!config_load(&query->config, folders->config, folders->home, err))
        return false;
    const char *const for_gate[] = {folders->home,    folders->config, folders->state,   folders->audit,
                                    folders->journal, folders->salts,  folders->sockets, folders->caches};
    for (size_t i = 0; i < COUNT_OF(for_gate); i++)
        field_add(&query->reply.body, view_of(for_gate[i]));
    json_set(query->reply.json, "config", json_copy(query->config.json));
    json_set_view(query->reply.json, "path", view_of(query->config.path));
    cJSON *readable = json_set(query->reply.json, "readable", json_new_array());
    for (size_t i = 0; i < query->config.readable.count; i++)
        json_set_view(readable, NULL, view_of(query->config.readable.items[i]));
    return queries_list_hosts(query, err) && folders_prepare(folders, err);
}

/* What the tree worker is told of the config: the paths to protect, and nothing that could be a secret. */
static void queries_describe_for_workspace(cJSON *settings, const cJSON *config)
{
    json_set_bool(settings, "own_hide_list", json_get(config, "hide") != NULL);
    cJSON *key_files = json_set(settings, "key_files", json_new_array());
    /* An MCP server's entry can have a token in any of its values, and a URL can have one in its query. */
    bool secret = cJSON_GetArraySize(json_get(config, "mcpServers")) > 0;
    const cJSON *profile = NULL;
    cJSON_ArrayForEach(profile, json_get(config, "providers")) {
        secret = secret || strpbrk(json_text(profile, "baseUrl"), "?@");
        json_set_string(key_files, NULL, json_string(profile, "keyFile"));
    }
    json_set_bool(settings, "config_is_secret", secret);
}

/* The folders of a place are made now, since the tree worker is about to confine itself to them. */
static bool queries_find_placed_folders(struct folders *folders, const char *place, struct error *err)
{
    if (!folders_find(folders, err))
        return false;
    layer_place_apply(folders, place);
    return !place || folders_prepare(folders, err);
}

/* The person is told of another place in the report of its boundary, and in a warning if it may not last. */
static bool queries_place_layers(struct query *query, const char *root, struct error *err)
{
    CLEANUP(layer_place_free) struct layer_place place = {0};
    CLEANUP(folders_free) struct folders folders = {0};
    layer_place_choose(&place, &query->store->folders, &query->config, root);
    AUTO_FREE char *text = layer_place_describe(&place);
    if (!text)
        return true;
    json_set_string(json_get(query->reply.json, "for_workspace"), "layers", place.path);
    json_set_string(query->reply.json, "warning", place.temporary ? text : NULL);
    cJSON *words = json_get(json_get(query->reply.json, "openings"), "words");
    AUTO_FREE char *all = string_format("%s. %s", json_text(words, "transactions"), text);
    json_set_string(words, "transactions", all);
    return queries_find_placed_folders(&folders, place.path, err);
}

static bool queries_load_policy(struct query *query, struct error *err)
{
    queries_describe_for_workspace(json_set(query->reply.json, "for_workspace", json_new_object()), query->config.json);
    const struct options *options = query->store->options;
    struct view fields = buf_view(&query->asked->body);
    AUTO_FREE char *root = field_take(&fields);
    AUTO_FREE char *start = field_take(&fields);
    const struct layout layout = {.roots[0].path = root, .root_count = 1, .start = start};
    CLEANUP(mcp_servers_free) struct mcp_servers servers = {0};
    if (!mcp_declared_load(&servers, query, root, err))
        return false;
    struct policy *policy = policy_new();
    bool loaded = options->probe_port ? layers_load_for_probe(policy, &query->store->folders, options->probe_port, err)
                                      : layers_load(policy, &query->store->folders, &layout, &options->policies, err);
    AUTO_GLOBS struct globs hide = {0};
    AUTO_BUF struct buf forms = {0};
    loaded = loaded && config_compile_hide(&hide, &query->config, err);
    policy_write_compiled(&forms, policy);
    field_add(&query->reply.body, buf_view(&forms));
    buf_truncate(&forms, 0);
    globs_write_compiled(&forms, &hide);
    field_add(&query->reply.body, buf_view(&forms));
    policy_write_layers(&query->reply.body, policy);
    json_set(query->reply.json, "layers", policy_describe_layers(policy));
    json_set(query->reply.json, "denied_hosts", policy_list_denied_hosts(policy));
    json_set_bool(query->reply.json, "sinks", policy_sink(policy, 0) != NULL);
    if (loaded)
        mcp_queries_declare(query, &servers, policy, root);
    policy_free(policy);
    return loaded && queries_place_layers(query, root, err);
}

static bool queries_keep_policy(struct query *query, struct error *err)
{
    struct policy *policy = policy_new();
    bool kept = policy_read_layers(policy, buf_view(&query->asked->body), err) &&
                policy_archive_keep(&query->store->folders, policy, err);
    policy_free(policy);
    return kept;
}

/* The order for holdfast-catalog, which is told no key, header or path of the endpoint. */
static void queries_add_catalog_order(struct query *query, const cJSON *op, const struct endpoint *endpoint)
{
    static const char *const told[] = {"provider", "api", "effort", "deployments", "prices", NULL};
    cJSON *order = json_set(query->reply.json, "catalog_order", json_copy(op));
    json_copy_members(order, query->reply.json, told);
    AUTO_BUF struct buf origin = {0};
    url_write_origin(&origin, &endpoint->url);
    json_set_view(order, "origin", buf_view(&origin));
    json_set_view(order, "config", view_of(query->config.path));
}

/* With an `op`, it is for a list of models. A first-run choice in that replaces the flags that name an endpoint. */
static bool queries_locate_endpoint(struct query *query, struct error *err)
{
    struct options choice = *query->store->options;
    const cJSON *op = json_get(query->asked->json, "op");
    if (json_string(op, "provider") || json_string(op, "base_url")) {
        choice.provider = json_string(op, "provider");
        choice.base_url = json_string(op, "base_url");
        choice.api = NULL;
    }
    if (op)
        choice.model = json_string(op, "argument");
    CLEANUP(endpoint_free) struct endpoint endpoint = {0};
    if (!endpoint_locate(&endpoint, &choice, &query->config, err))
        return false;
    endpoint_encode(query->reply.json, &endpoint);
    if (op)
        queries_add_catalog_order(query, op, &endpoint);
    return true;
}

static void queries_add_secret(void *fields, const char *name, struct view value)
{
    field_add(fields, view_of(name));
    field_add(fields, value);
}

static bool queries_gather_secrets(struct query *query, struct error *err)
{
    return credentials_visit(&query->config, queries_add_secret, &query->reply.body, err);
}

static bool queries_plan_sinks(struct query *query, struct error *err)
{
    struct policy *policy = policy_new();
    bool planned = policy_read_layers(policy, buf_view(&query->asked->body), err) &&
                   sink_plan_write(&query->reply, policy, &query->config, &query->store->folders,
                                   json_text(query->asked->json, "run"), err);
    policy_free(policy);
    return planned;
}

static bool queries_open_identity(struct query *query, struct error *err)
{
    AUTO_SIGNER struct signer *signer = NULL;
    if (!identity_open(&signer, query->store->folders.state, err))
        return false;
    signer_write_raw(&query->reply.body, signer);
    return true;
}

/* The lock belongs to the open folder, and so passes to the gate with its descriptor. */
static bool queries_claim_scratch(struct query *query, struct error *err)
{
    AUTO_FREE char *path = NULL;
    int lock = -1;
    CLEANUP(folders_free) struct folders folders = {0};
    if (!queries_find_placed_folders(&folders, json_string(query->asked->json, "layers"), err) ||
        !folders_claim_scratch(&path, &lock, &folders, json_text(query->asked->json, "run"), err))
        return false;
    buf_append_string(&query->reply.body, path);
    peer_attach_descriptor(service_peer(query->store->service), lock);
    return true;
}

static bool queries_set_up_launcher(struct query *query, struct error *err)
{
    (void)err;
    launcher_setup_write(&query->reply, &query->store->folders, &query->config, buf_view(&query->asked->body));
    return true;
}

/* Words for the person. Takes `text`. */
static bool queries_tell(struct query *query, const char *level, char *text)
{
    AUTO_FREE char *owned = text;
    json_set_string(query->reply.json, "level", level);
    json_set_view(query->reply.json, "notice", view_of(owned));
    return true;
}

static bool queries_save_theme(struct query *query, struct error *err)
{
    const char *name = json_text(query->asked->json, "name");
    if (choices_save_theme(query->config.path, name, err))
        return queries_tell(query, "info", string_format("the theme %s is saved in %s", name, query->config.path));
    return queries_tell(query, "warning", string_format("the theme lasts only for this run: %s", err->message));
}

static bool queries_save_host(struct query *query, struct error *err)
{
    const char *host = buf_string(&query->asked->body);
    if (!choices_save_host(query->config.path, host, err))
        return false;
    json_set_view(query->reply.json, "saved_host", view_of(host));
    return queries_tell(query, "info", string_format("Saved %s to \"hosts\" in %s", host, query->config.path));
}

static bool queries_save_endpoint(struct query *query, struct error *err)
{
    const cJSON *choice = query->asked->json;
    return choices_save_endpoint(query->config.path, json_string(choice, "provider"), json_string(choice, "base_url"),
                                 json_text(choice, "argument"), err) ||
           queries_tell(query, "warning", string_format("This choice holds for this run only: %s", err->message));
}

/* A sandbox can write the roots of the workspace, and its caches. */
static bool queries_choose_variables(struct query *query, struct error *err)
{
    struct view fields = buf_view(&query->asked->body);
    AUTO_FREE char *scratch = field_take(&fields);
    AUTO_STRINGS struct strings reach = {0};
    struct view given;
    if (!field_next(&fields, &given))
        return error_set(err, ERROR_INVALID, "the query about variables is malformed");
    for (struct view root; field_next(&fields, &root);)
        strings_take(&reach, view_copy(root));
    char *caches = realpath(query->store->folders.caches, NULL);
    strings_take(&reach, caches ? caches : string_copy(query->store->folders.caches));
    return safe_variables_choose(&query->reply.body, given, &reach, scratch, err);
}

#define QUERIES(X)                                                                                                     \
    X("mcp_assess", mcp_queries_answer)                                                                                \
    X("mcp_propose_launch", mcp_queries_answer)                                                                        \
    X("mcp_propose_tools", mcp_queries_answer)                                                                         \
    X("mcp_manage", mcp_queries_answer)                                                                                \
    X("mcp_change", mcp_queries_answer)                                                                                \
    X("config", queries_load_config)                                                                                   \
    X("policy", queries_load_policy)                                                                                   \
    X("keep_policy", queries_keep_policy)                                                                              \
    X("launcher", queries_set_up_launcher)                                                                             \
    X("endpoint", queries_locate_endpoint)                                                                             \
    X("theme", queries_save_theme)                                                                                     \
    X("host", queries_save_host)                                                                                       \
    X("setup", queries_save_endpoint)                                                                                  \
    X("secrets", queries_gather_secrets)                                                                               \
    X("variables", queries_choose_variables)                                                                           \
    X("sinks", queries_plan_sinks)                                                                                     \
    X("identity", queries_open_identity)                                                                               \
    X("scratch", queries_claim_scratch)

/* These need a permit. */
#define ORDERS(X) X("mcp_pin", mcp_queries_answer)

static void queries_serve(void *context, struct task *task, struct message *asked)
{
    static const struct {
        const char *type;
        bool (*answer)(struct query *query, struct error *err);
    } answers[] = {
#define X(type, answer) {type, answer},
        QUERIES(X) ORDERS(X)
#undef X
    };
    struct query query = {.store = context, .asked = asked, .reply.json = json_new_object()};
    const struct folders *folders = &query.store->folders;
    const cJSON *config = json_get(asked->json, "config");
    struct error err;
    bool done = true;
    if (config)
        config_adopt(&query.config, folders->config, folders->home, config);
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if (message_is(asked, answers[i].type))
            done = answers[i].answer(&query, &err);
    task_reply(task, done ? NULL : &err, query.reply.json, buf_view(&query.reply.body));
    buf_wipe(&query.reply.body);
    config_free(&query.config);
}

const struct service_entry store_queries[] = {
#define X(type, answer) {type, queries_serve, false},
    QUERIES(X)
#undef X
#define X(type, answer) {type, queries_serve, true},
        ORDERS(X)
#undef X
            {0},
};
