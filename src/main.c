/* Wires the tables together and starts the three processes. This is the only file that sees every module. */
#include "core/agent/agent.h"
#include "core/demo/demo.h"
#include "core/evidence/chain.h"
#include "core/gate/gate.h"
#include "core/gate/posture/inquiry.h"
#include "core/gate/watch/relay.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "core/os/terminal.h"
#include "net/http/client.h"
#include "net/http/tunnel.h"
#include "net/provider/formats.h"
#include "sandbox/confine/confine.h"
#include "sandbox/launch/backend.h"
#include "sandbox/launch/git_settings.h"
#include "sandbox/launch/host_editor.h"
#include "sandbox/launch/programs.h"
#include "sandbox/probe/roles.h"
#include "sandbox/workspace/files.h"
#include "tools/mcp/source.h"
#include "tools/registry.h"
#include "ui/cli/cli.h"
#include "ui/cli/evidence.h"
#include "ui/cli/sessions.h"
#include "ui/cli/trust.h"
#include "ui/headless/headless.h"
#include "ui/term/charset.h"
#include "ui/term/screen.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void agent_main(struct channel *channel, const void *context)
{
    (void)context;
    const struct agent_parts parts = {
        .tools = tool_registry, .formats = wire_formats, .mcp = &mcp_tool_source, .confine = confine_self};
    agent_run(channel, &parts);
}

static void headless_main(struct channel *channel, const void *options)
{
    charset_choose();
    headless_run(channel, options, confine_self);
}

static void screen_main(struct channel *channel, const void *options)
{
    charset_choose();
    screen_run(channel, options, confine_self);
}

/* The gate has held a key by now, so the demo's children must come from a fresh program. */
static int restart_as_demo(const struct options *options)
{
    AUTO_FREE char *program = program_path();
    if (program)
        execl(program, "holdfast", "demo", options->plain ? "--plain" : NULL, (char *)NULL);
    struct error err;
    error_format_errno(&err, "cannot start the demo");
    return (int)cli_complain(&err);
}

static struct gate_parts parts_for(const struct options *options)
{
    return (struct gate_parts){
        .options = options,
        .workspace = &workspace_files,
        .sandbox = sandbox_backend,
        .http = &http_client,
        .tunnels = &http_tunnels,
        .probe_roles = roles_probe,
        .verify_chain = chain_verify_file,
        .shelter_helpers = programs_shelter_helpers,
        .find_editor = host_editor_find,
        .user_ignores = git_settings_ignores,
    };
}

static int run_trust(const struct options *options)
{
    const struct gate_parts parts = parts_for(options);
    AUTO_JSON cJSON *report = NULL;
    struct error err;
    if (!gate_trust(&report, &parts, &err))
        return (int)cli_complain(&err);
    charset_choose();
    return (int)cli_trust(options, report);
}

static int export_evidence(const struct options *options)
{
    const struct gate_parts parts = parts_for(options);
    AUTO_JSON cJSON *report = NULL;
    struct error err;
    if (!cli_evidence_check_usage(options, &err) || !gate_trust(&report, &parts, &err))
        return (int)cli_complain(&err);
    process_keep_private();
    return (int)cli_evidence_export(options, report);
}

static int run(const struct options *options)
{
    bool headless = options_are_headless(options);
    struct terminal_state terminal = headless ? (struct terminal_state){0} : terminal_save();
    struct gate_parts parts = parts_for(options);
    struct error err;
    process_keep_private();
    bool watching = options->command == COMMAND_WATCH;
    if ((options_need_model(options) && !watching && !child_start(&parts.agent, false, agent_main, NULL, &err)) ||
        !child_start(&parts.ui, true, headless ? headless_main : screen_main, options, &err))
        return (int)cli_complain(&err);

    struct gate_outcome outcome = watching ? relay_run(&parts) : gate_run(&parts);
    if (outcome.ui_lost)
        terminal_restore(&terminal);
    if (outcome.unreported)
        cli_complain(&outcome.failure);
    return outcome.wants_demo ? restart_as_demo(options) : outcome.status;
}

/* An ordinary run, whose endpoint is the demo's script. */
static int run_demo(struct options *options)
{
    struct demo demo = {0};
    struct error err;
    unsetenv("HOLDFAST_API_KEY");
    if (!demo_start(&demo, &err))
        return (int)cli_complain(&err);
    options->folder = demo.folder;
    options->provider = NULL;
    options->base_url = demo.base_url;
    options->api = api_names[API_CHAT];
    options->model = demo.model;
    strings_add(&options->operands, demo.prompt);
    int status = run(options);
    demo_stop(&demo);
    return status;
}

static int inquire(const struct options *options)
{
    AUTO_BUF struct buf answer = {0};
    struct error err;
    const struct gate_parts parts = {.options = options, .workspace = &workspace_files, .sandbox = sandbox_backend};
    if (!inquiry_answer(&answer, &parts, &err) ||
        !fd_write_all(STDOUT_FILENO, buf_view(&answer), "standard output", &err))
        return (int)cli_complain(&err);
    return STATUS_DONE;
}

/* With a standard descriptor closed, the next file to be opened would take its place and receive the output. */
static bool fill_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd) /* NOLINT(android-cloexec-open) */
            return false;
    return true;
}

static int dispatch(struct options *options)
{
    enum status status = STATUS_DONE;
    if (cli_perform(options, &status))
        return (int)status;
    if (options->command == COMMAND_POLICY_CHECK || options->command == COMMAND_POLICY_EXPLAIN)
        return inquire(options);
    if (options->command == COMMAND_SESSIONS || options->command == COMMAND_SESSIONS_EXPORT)
        return (int)cli_sessions(options, &workspace_files);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    options->attended = options->command == COMMAND_MCP_APPROVE && isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
    if (options->command == COMMAND_EVIDENCE_EXPORT)
        return export_evidence(options);
    if (options->command == COMMAND_TRUST)
        return run_trust(options);
    return options->command == COMMAND_DEMO ? run_demo(options) : run(options);
}

int main(int count, char **arguments)
{
    if (!fill_standard_descriptors())
        return STATUS_ERROR;
    struct options options = {0};
    struct error err;
    int status = cli_parse(&options, count, arguments, &err) ? dispatch(&options) : (int)cli_complain(&err);
    strings_free(&options.operands);
    strings_free(&options.policies);
    strings_free(&options.required);
    strings_free(&options.hosts);
    strings_free(&options.runs);
    strings_free(&options.published);
    strings_free(&options.server_variables);
    strings_free(&options.server_headers);
    strings_free(&options.server_tools);
    return status;
}
