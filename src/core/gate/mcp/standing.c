#include "core/gate/mcp/standing.h"

#include "core/store/mcp_expand.h"

enum mcp_standing mcp_standing_of(struct mcp_pin *pin, const struct run *run, const struct mcp_server *server,
                                  struct error *why)
{
    struct error damage;
    struct ruling ruling;
    bool readable = mcp_pin_load(pin, run_folders(run), run_root(run), server, &damage);
    if (!judge_permits_mcp_server(run_policy(run), server->name, server->url, &ruling)) {
        error_format(why, ERROR_DENIED, "the MCP server %s is blocked by the %s policy (%s)", server->name,
                     ruling.layer, ruling.rule);
        return MCP_BLOCKED;
    }
    if (server->disabled) {
        error_format(why, ERROR_USAGE, "the MCP server %s is disabled in its config", server->name);
        return MCP_DISABLED;
    }
    struct digest launch = mcp_launch_hash(server);
    if (digest_equal(&pin->launch, &launch))
        return MCP_APPROVED;
    AUTO_FREE char *remedy = mcp_standing_remedy(run, server);
    error_format(why, ERROR_REJECTED, "the MCP server %s%s %s%s%s. Review it with %s", server->name,
                 server->from_repository ? ", from this repository's " MCP_REPOSITORY_FILE "," : "",
                 pin->launch_text ? "has changed since it was approved" : "is not approved", readable ? "" : ": ",
                 readable ? "" : damage.message, remedy);
    return pin->launch_text ? MCP_CHANGED : MCP_UNAPPROVED;
}

char *mcp_standing_remedy(const struct run *run, const struct mcp_server *server)
{
    bool on_screen = run_options(run)->command == COMMAND_INTERACTIVE;
    return on_screen ? string_copy("/mcp") : string_format("holdfast mcp approve %s", server->name);
}

static void standing_on_secret(void *context, const char *name, struct view value)
{
    secrets_add(context, name, value);
}

bool mcp_standing_expand(struct mcp_server *ready, struct run *run, const struct mcp_server *server, struct error *err)
{
    const struct mcp_expansion with = {run_config(run), run_root(run), standing_on_secret, run_secrets(run)};
    return mcp_expand(ready, server, &with, err) || error_prefix(err, "the MCP server %s cannot start", server->name);
}
