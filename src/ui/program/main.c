/* holdfast: the command line. A command that needs authority is handed to the gate, and this program becomes its
 * client.
 */
#include "core/os/confine/confine.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "ui/cli/cli.h"
#include "ui/cli/evidence.h"
#include "ui/cli/gate_program.h"
#include "ui/cli/policy.h"
#include "ui/cli/resuming.h"
#include "ui/cli/screen_program.h"
#include "ui/cli/sessions.h"
#include "ui/cli/trust.h"
#include "ui/cli/trust_report.h"
#include "ui/demo/demo.h"
#include "ui/headless/headless.h"
#include "ui/text/charset.h"
#include "ui/watch/relay.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void headless_main(struct channel *channel, const void *options)
{
    charset_choose();
    headless_run(channel, options, confine_self, NULL);
}

static int main_trust(const struct options *options)
{
    AUTO_MESSAGE struct message answer = {0};
    struct error err;
    if (!gate_program_ask(&answer, options, &err))
        return (int)terminal_complain(&err);
    charset_choose();
    AUTO_JSON cJSON *report = trust_report_new(answer.json, &err);
    if (!report)
        return (int)terminal_complain(&err);
    return (int)cli_trust(options, report);
}

static int main_export_evidence(const struct options *options)
{
    AUTO_MESSAGE struct message answer = {0};
    struct error err;
    if (!cli_evidence_check_usage(options, &err) || !gate_program_ask(&answer, options, &err))
        return (int)terminal_complain(&err);
    process_keep_private();
    AUTO_JSON cJSON *report = trust_report_new(answer.json, &err);
    if (!report)
        return (int)terminal_complain(&err);
    return (int)cli_evidence_export(options, report);
}

static int main_run(struct options *options)
{
    AUTO_FREE char *settled = resuming_settle(options);
    (void)settled; /* it is lent to the options */
    struct error err;
    process_keep_private();
    AUTO_STRINGS struct strings words = {0};
    bool started;
    if (screen_program_is_needed(options)) {
        screen_program_prepare(&words, options);
        started = gate_program_become(options, screen_program_exec, &words, &err);
    } else {
        started = gate_program_become(options, headless_main, options, &err);
    }
    return started ? STATUS_DONE : (int)terminal_complain(&err);
}

/* An ordinary run, whose endpoint is the demo's script. */
static int main_run_demo(struct options *options)
{
    struct demo demo = {0};
    struct error err;
    unsetenv("HOLDFAST_API_KEY");
    if (!demo_start(&demo, &err))
        return (int)terminal_complain(&err);
    options->folder = demo.folder;
    options->provider = NULL;
    options->base_url = demo.base_url;
    options->api = api_names[API_CHAT];
    options->model = demo.model;
    strings_add(&options->operands, demo.prompt);
    int status = main_run(options);
    demo_stop(&demo);
    return status;
}

/* With a standard descriptor closed, the next file to be opened would take its place and receive the output. */
static bool fill_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd) /* NOLINT(android-cloexec-open) */
            return false;
    return true;
}

/* The gate's workers have other descriptors, so a policy such as /dev/stdin must be named by the file behind it. */
static bool main_name_policies(struct strings *policies, struct error *err)
{
    for (size_t i = 0; i < policies->count; i++) {
        char **path = &policies->items[i];
        if (!string_equal(*path, "/dev/stdin") && !path_within(*path, "/dev/fd") && !path_within(*path, "/proc/self"))
            continue;
        AUTO_FREE char *real = realpath(*path, NULL);
        if (!real)
            return error_set(err, ERROR_DENIED, "cannot load a policy: %s is not a regular file with a name", *path);
        string_replace(path, real);
    }
    return true;
}

static int main_dispatch(struct options *options)
{
    enum status status = STATUS_DONE;
    if (cli_perform(options, &status))
        return (int)status;
    if (options->command == COMMAND_POLICY_CHECK)
        return (int)cli_policy_check(options);
    if (options->command == COMMAND_POLICY_EXPLAIN)
        return (int)cli_policy_explain(options);
    if (options->command == COMMAND_SESSIONS || options->command == COMMAND_SESSIONS_EXPORT)
        return (int)cli_sessions(options);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    bool asks = options->command == COMMAND_MCP_APPROVE || options->command == COMMAND_DRAFTS_LAND ||
                options->command == COMMAND_DRAFTS_DROP;
    options->attended = asks && !options->yes && isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
    if (options->command == COMMAND_EVIDENCE_EXPORT)
        return main_export_evidence(options);
    if (options->command == COMMAND_TRUST)
        return main_trust(options);
    if (options->command == COMMAND_WATCH)
        return (int)relay_run(options);
    return options->command == COMMAND_DEMO ? main_run_demo(options) : main_run(options);
}

int main(int count, char **arguments)
{
    if (!fill_standard_descriptors())
        return STATUS_ERROR;
    struct options options = {0};
    struct error err;
    bool parsed = cli_parse(&options, count, arguments, &err) && main_name_policies(&options.policies, &err);
    int status = parsed ? main_dispatch(&options) : (int)terminal_complain(&err);
    options_free(&options);
    return status;
}
