/* Targets for policy and settings, and for the paths and commands that they judge. */
#include "fuzz.h"

#include "core/decide/policy/compiled.h"
#include "core/decide/policy/paths.h"
#include "core/decide/policy/shell.h"
#include "core/decide/policy/shell_quote.h"
#include "core/store/config_schema.h"
#include "core/store/mcp_entry.h"
#include "core/store/mcp_expand.h"
#include "core/store/policy/parse.h"
#include "sandbox/tree/context/skill_files.h"
#include "tools/mcp/declarations.h"

/* One bit for each of reading the path, running the command, calling the tool and reaching the host. */
static unsigned refusals_of(const struct policy *policy, const char *subject)
{
    struct path_rules rules = {.policy = policy};
    struct ruling why;
    struct error err;
    struct host host;
    bool is_host = host_parse(&host, view_of(subject), &err);
    bool readable = path_is_readable(path_classify(&rules, subject, false, &why));
    REQUIRE(readable == path_may_read(&rules, subject, false));
    return (readable ? 0U : 1U) | (policy_permits_command(policy, subject, &why) ? 0U : 2U) |
           (policy_permits_tool(policy, subject, &why) ? 0U : 4U) |
           (!is_host || policy_permits_host(policy, &host, &why) ? 0U : 8U);
}

/* The gate judges by the compiled form, which must say what the files did. */
static void compare_compiled(const struct policy *policy, const char *subject)
{
    AUTO_BUF struct buf fields = {0};
    policy_write_compiled(&fields, policy);
    struct policy *compiled = policy_new();
    REQUIRE(policy_read_compiled(compiled, buf_view(&fields), NULL));
    REQUIRE(refusals_of(compiled, subject) == refusals_of(policy, subject));
    REQUIRE(string_equal(policy_hash(compiled).hex, policy_hash(policy).hex));
    policy_free(compiled);
}

/* The first line is the path, command, tool and host to judge. The rest is a file, read under each known name. */
void fuzz_policy(struct view input)
{
    static const char *const files[] = {"holdfast.policy.json", "dvalin.policy.json", ".dvalincodeignore"};
    AUTO_FREE char *subject = view_copy(take_line(&input));
    struct policy *policy = policy_new();
    struct error err;
    unsigned refused = 0;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (!policy_add_layer(policy, &(struct layer_source){"user", files[i], "", input}, &err)) {
            REQUIRE(err.kind == ERROR_DENIED);
            continue;
        }
        unsigned now = refusals_of(policy, subject);
        REQUIRE((now & refused) == refused); /* no layer widens another */
        refused = now;
    }
    compare_compiled(policy, subject);
    policy_free(policy);
}

/* The MCP worker reads a repository's .mcp.json, and the store must accept what it makes of that. */
static void declare_servers(struct view file)
{
    AUTO_MESSAGE struct message order = {.json = message_new("declare")};
    AUTO_JSON cJSON *reply = json_new_object();
    CLEANUP(mcp_servers_free) struct mcp_servers servers = {0};
    struct error err;
    buf_append(&order.body, file);
    REQUIRE(mcp_declarations_read(reply, &order, &err));
    for (const cJSON *server = json_array(reply, "servers")->child; server; server = server->next)
        REQUIRE(mcp_servers_add(&servers, server, true));
}

/* The store also checks what a worker that has been taken over might say instead. */
static void take_declared_server(const cJSON *described)
{
    CLEANUP(mcp_servers_free) struct mcp_servers servers = {0};
    if (mcp_servers_add(&servers, described, true))
        REQUIRE(servers.items->allow.count == 0 && !servers.items->url != !servers.items->arguments.count);
}

void fuzz_config(struct view input)
{
    struct error err;
    AUTO_BUF struct buf description = {0};
    if (skill_describe(&description, "skill", input, &err))
        REQUIRE(!view_count_byte(buf_view(&description), '\n'));
    declare_servers(input);
    if (!utf8_valid(input))
        return;
    REQUIRE(config_validate(input, &err) ? json_validate(input, NULL) : string_starts(err.message, "line "));
    AUTO_JSON cJSON *json = NULL;
    if (!json_parse_object(&json, input, &err))
        return;
    take_declared_server(json);
    if (!cJSON_IsObject(json_get(json, "mcpServers")))
        return;
    for (const cJSON *entry = json_get(json, "mcpServers")->child; entry; entry = entry->next) {
        struct mcp_server server = {0};
        AUTO_STRINGS struct strings variables = {0};
        if (mcp_entry_parse(&server, entry->string, entry, true, &err)) {
            REQUIRE(server.allow.count == 0 && !server.url != !server.arguments.count);
            mcp_references_list(&variables, &server);
        }
        mcp_server_free(&server);
    }
}

/* The first line is a path. The rest is an ignore file, and its first line also a pattern of a policy. */
void fuzz_glob(struct view input)
{
    struct view path = take_line(&input);
    AUTO_GLOBS struct globs ignored = {0};
    globs_add_lines(&ignored, input);
    globs_match(&ignored, path, false);
    globs_cover_content(&ignored, path);

    AUTO_GLOBS struct globs globs = {0};
    struct error err;
    if (!globs_add(&globs, take_line(&input), path.len % 2, &err))
        return;
    AUTO_BUF struct buf child = {0};
    buf_append(&child, path);
    buf_append_string(&child, "/child");
    bool is_name = path.len && !view_starts(path, "/") && view_find(buf_view(&child), VIEW("//")) == NOT_FOUND;
    if (is_name && globs_cover(&globs, path, true))
        REQUIRE(globs_cover(&globs, buf_view(&child), false));
    if (is_name && globs_match(&globs, buf_view(&child), false) == GLOB_MATCHED)
        REQUIRE(globs_reach_below(&globs, path));
}

void fuzz_shell(struct view input)
{
    AUTO_STRINGS struct strings commands = {0};
    if (shell_split(&commands, input) && !view_count_byte(input, '\'') && !view_count_byte(input, '\\') &&
        !view_count_byte(input, '#'))
        REQUIRE(!view_count_byte(input, '`') && view_find(input, VIEW("$(")) == NOT_FOUND);

    AUTO_FREE char *word = view_copy(input);
    AUTO_FREE char *expected = string_format("echo %s", word);
    AUTO_BUF struct buf line = {0};
    AUTO_STRINGS struct strings quoted = {0};
    buf_append_string(&line, "echo ");
    shell_quote(&line, word);
    if (!shell_split(&quoted, buf_view(&line)))
        return;
    REQUIRE(quoted.count == 1);
    REQUIRE_SAME(view_of(quoted.items[0]), view_of(expected));
}
