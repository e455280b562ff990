#include "ui/cli/table.h"

#include "ui/cli/account.h"
#include "ui/cli/evidence.h"
#include "ui/cli/presets.h"
#include "ui/cli/report.h"

#define FIELD(name) offsetof(struct options, name)

enum {
    SELECTING = COMMAND_BIT(COMMAND_DRAFTS_DIFF) | COMMAND_BIT(COMMAND_DRAFTS_LAND),
    SETTLING = COMMAND_BIT(COMMAND_DRAFTS_LAND) | COMMAND_BIT(COMMAND_DRAFTS_DROP),
    ABOUT_DRAFTS = COMMAND_BIT(COMMAND_DRAFTS) | SELECTING | SETTLING,
    HEADLESS = COMMAND_BIT(COMMAND_RUN) | COMMAND_BIT(COMMAND_EXEC) | COMMAND_BIT(COMMAND_UNDO) | SETTLING,
    WITH_MODEL = COMMAND_BIT(COMMAND_INTERACTIVE) | COMMAND_BIT(COMMAND_RUN),
    WITH_ENDPOINT = WITH_MODEL | COMMAND_BIT(COMMAND_MODELS),
    WITH_WORKSPACE = WITH_MODEL | COMMAND_BIT(COMMAND_EXEC),
    WITH_GATE = WITH_WORKSPACE | COMMAND_BIT(COMMAND_DEMO),
    WITH_SCREEN = COMMAND_BIT(COMMAND_INTERACTIVE) | COMMAND_BIT(COMMAND_DEMO) | COMMAND_BIT(COMMAND_WATCH),
    ABOUT_POLICY = COMMAND_BIT(COMMAND_POLICY_CHECK) | COMMAND_BIT(COMMAND_POLICY_EXPLAIN),
    ABOUT_MCP = COMMAND_BIT(COMMAND_MCP_LIST) | COMMAND_BIT(COMMAND_MCP_ADD) | COMMAND_BIT(COMMAND_MCP_REMOVE) |
                COMMAND_BIT(COMMAND_MCP_APPROVE),
    EXPORTING = COMMAND_BIT(COMMAND_EVIDENCE_EXPORT),
    EVERY_COMMAND = 0x7fffffff,
};

static const char *const output_names[] = {
    [OUTPUT_TEXT] = "text", [OUTPUT_JSON] = "json", [OUTPUT_STREAM_JSON] = "stream-json", NULL};

static const char *const access_choices[] = {"read", "write", NULL};

static const char *const report_formats[] = {"text", "json", "html", NULL};

const struct command_descriptor cli_commands[] = {
    {COMMAND_INTERACTIVE, TAKES_OPERANDS, "", "[PROMPT]", "Open the full-screen UI", NULL, NULL},
    {COMMAND_RUN, TAKES_OPERANDS | NEEDS_OPERANDS, "run", "PROMPT [-]", "Do one task without a screen",
     "Piped or redirected input is attached to the prompt. A - after the prompt waits\n"
     "for it however long it takes, and a - alone reads the prompt itself from there.\n"
     "The answer goes to standard output, and progress to standard error. The work\n"
     "waits in a draft, which holdfast drafts shows and lands; --mode auto lands each\n"
     "step at once. Nobody is there to approve, so whatever would ask is refused.\n",
     NULL},
    {COMMAND_EXEC, TAKES_OPERANDS | NEEDS_OPERANDS | OPERAND_ENDS_FLAGS, "exec", "-- COMMAND...",
     "Run one command in the sandbox, under policy",
     "No model takes part, and the mode is auto unless given. Each word is passed as\n"
     "it is; for pipes and lists, use sh -c '...'. The output and the exit status are\n"
     "the command's own. If it may not run, the status is 126. It gets no input.\n",
     NULL},
    {COMMAND_UNDO, TAKES_OPERANDS, "undo", "[N]", "Take back the workspace's last N steps",
     "A step is a turn, a ! command or an exec that changed this workspace; N is 1\n"
     "unless given. Later edits are kept. If they conflict, nothing is changed.\n",
     NULL},
    {COMMAND_DRAFTS, 0, "drafts", "", "List the drafts that wait to be landed",
     "A draft is work of the agent's that is not in this workspace yet. The newest is\n"
     "first. Give an id, or enough of its start, to drafts diff, land or drop.\n",
     NULL},
    {COMMAND_DRAFTS_DIFF, TAKES_OPERANDS, "drafts diff", "[ID]", "Print a draft as a patch",
     "ID is the newest unless given. git apply takes the patch, and makes the files\n"
     "that landing would. A warning names whatever is left out.\n",
     NULL},
    {COMMAND_DRAFTS_LAND, TAKES_OPERANDS, "drafts land", "[ID]", "Show a draft, ask, and land it",
     "ID is the newest unless given. What is not landed stays in the draft. With --yes\n"
     "nothing lands if a guarded path is not named by --with (status 3), or if a file\n"
     "has a conflict (5). Without a terminal or --yes, the status is 3.\n",
     NULL},
    {COMMAND_DRAFTS_DROP, TAKES_OPERANDS, "drafts drop", "[ID]", "Throw a draft away, or a part of it",
     "ID is the newest unless given. This cannot be undone, so it asks first. Without\n"
     "a terminal or --yes, the status is 3.\n",
     NULL},
    {COMMAND_MODELS, 0, "models", "", "List the models that the endpoint serves",
     "It shows context sizes and prices where they are known, and marks the models\n"
     "that policy forbids. The request is judged and recorded like any other.\n",
     NULL},
    {COMMAND_SESSIONS, 0, "sessions", "", "List this workspace's conversations",
     "The newest is first. Give an id, or enough of its start, to --resume.\n", NULL},
    {COMMAND_SESSIONS_EXPORT, TAKES_OPERANDS | NEEDS_OPERANDS, "sessions export", "ID",
     "Print a conversation as Markdown",
     "It holds prompts, answers and tool results, so read it before you share it.\n", NULL},
    {COMMAND_MCP_LIST, 0, "mcp list", "", "List the MCP servers, and start none",
     "It shows each one's state, confinement and pin.\n", NULL},
    {COMMAND_MCP_ADD, TAKES_OPERANDS | NEEDS_OPERANDS, "mcp add", "NAME TARGET", "Add an MCP server to your config",
     "TARGET is a URL, or -- and a command. Write a secret as '${VARIABLE}', in single\n"
     "quotes. The server starts only once you have approved it.\n",
     NULL},
    {COMMAND_MCP_REMOVE, TAKES_OPERANDS | NEEDS_OPERANDS, "mcp remove", "NAME", "Remove an MCP server and its pin",
     "A repository's server loses its approval; its .mcp.json is not changed.\n", NULL},
    {COMMAND_MCP_APPROVE, TAKES_OPERANDS | NEEDS_OPERANDS, "mcp approve", "NAME", "Review an MCP server, and pin it",
     "It shows the launch line or URL and asks, then starts the server, shows its new\n"
     "or changed tools and asks again. Without a terminal or --yes, the status is 3.\n",
     NULL},
    {COMMAND_DEMO, 0, "demo", "", "Try it on a scratch project, without a model",
     "A built-in script stands in for the model. The gate, the sandbox and the audit\n"
     "log are the real ones.\n",
     NULL},
    {COMMAND_WATCH, TAKES_OPERANDS, "watch", "[RUN]", "Follow a run, or replay it",
     "RUN is an id; the default is the newest run here.\n", NULL},
    {COMMAND_TRUST, 0, "trust", "", "Probe each boundary now, and list the gaps",
     "Each probe is an attempt that must be refused, and must work without the guard.\n"
     "It needs no model, and talks only to listeners of its own. With --require, the\n"
     "status is 5 unless those boundaries are enforced or blocked.\n",
     NULL},
    {COMMAND_POLICY_CHECK, TAKES_OPERANDS, "policy check", "[FILE]", "Validate a policy file, or every layer",
     "The status is 5 if a policy is invalid, and the message gives file, line and\n"
     "cause.\n",
     NULL},
    {COMMAND_POLICY_EXPLAIN, TAKES_OPERANDS | NEEDS_OPERANDS, "policy explain", "KIND VALUE",
     "Say which rule decides something",
     "KIND is read, write, command, host or tool. It prints the verdict (allow, ask or\n"
     "deny) that a run here would reach, with its rule and layer, and does nothing.\n",
     NULL},
    {COMMAND_POLICY_INIT, TAKES_OPERANDS, "policy init", "PRESET", "Write a starter policy",
     "PRESET is locked-down, endpoint-only or everyday. It writes holdfast.policy.json\n"
     "in this folder, and never overwrites.\n",
     cli_policy_init},
    {COMMAND_EVIDENCE_EXPORT, 0, "evidence export", "", "Write a signed Evidence Pack",
     "It holds the policy, fresh probes and the chosen runs' audit logs: by default\n"
     "the last 10, from any workspace. --out is required.\n",
     NULL},
    {COMMAND_EVIDENCE_VERIFY, TAKES_OPERANDS | NEEDS_OPERANDS, "evidence verify", "FILE", "Check a pack, offline",
     "It checks the signature, chains and seals, that each effect was allowed first,\n"
     "and that verdicts follow from the policy. The status is 5 if not. Only --key\n"
     "establishes who signed it.\n",
     cli_evidence_verify},
    {COMMAND_EVIDENCE_KEY, 0, "evidence key", "", "Print the public signing key",
     "It is in PEM. Give it to a reviewer by another way than the pack.\n", cli_evidence_key},
    {COMMAND_REPORT, TAKES_OPERANDS, "report", "[RUN]", "Say what a run did and was refused",
     "It reads the audit log alone. RUN is the newest unless given. The status is 5\n"
     "if the log does not verify.\n",
     cli_report},
    {COMMAND_REPORT_VERIFY, TAKES_OPERANDS, "report verify", "[RUN|FILE]",
     "Check audit logs, their seals and the ledger",
     "With no operand it checks every run. The status is 5 if a log or the ledger was\n"
     "changed, cut or removed. A FILE from elsewhere needs its signer's --key.\n",
     cli_report_verify},
    {COMMAND_REPORT_PRUNE, 0, "report prune", "", "Remove old audit logs, on the record",
     "Give --before or --keep. It removes those runs' logs and salts for good, and the\n"
     "ledger records that. Live runs and saved conversations stay.\n",
     cli_report_prune},
    {0},
};

const struct flag_descriptor cli_flags[] = {
    {"-C", NULL, FLAG_TEXT,
     EXPORTING | ABOUT_MCP | COMMAND_BIT(COMMAND_WATCH) | COMMAND_BIT(COMMAND_MODELS) | COMMAND_BIT(COMMAND_SESSIONS) |
         COMMAND_BIT(COMMAND_TRUST) | ABOUT_POLICY | COMMAND_BIT(COMMAND_POLICY_INIT) | WITH_WORKSPACE |
         COMMAND_BIT(COMMAND_REPORT_VERIFY) | COMMAND_BIT(COMMAND_UNDO) | ABOUT_DRAFTS,
     FIELD(folder), "DIR", NULL, "Work in DIR"},
    {"--provider", NULL, FLAG_TEXT, WITH_ENDPOINT, FIELD(provider), "NAME", NULL,
     "A built-in provider, or one of your profiles"},
    {"--model", NULL, FLAG_TEXT, WITH_MODEL, FIELD(model), "ID", NULL, "The model to use"},
    {"--base-url", NULL, FLAG_TEXT, WITH_ENDPOINT, FIELD(base_url), "URL", NULL,
     "Any other endpoint; key in HOLDFAST_API_KEY"},
    {"--api", NULL, FLAG_TEXT, WITH_ENDPOINT, FIELD(api), NULL, api_names, "The endpoint's wire format"},
    {"--effort", NULL, FLAG_TEXT, WITH_MODEL, FIELD(effort), NULL, effort_names, "How hard the model reasons"},
    {"--mode", NULL, FLAG_TEXT, COMMAND_BIT(COMMAND_POLICY_EXPLAIN) | WITH_GATE, FIELD(mode), NULL, mode_names,
     "What happens without asking"},
    {"--policy", NULL, FLAG_LIST,
     EXPORTING | ABOUT_MCP | COMMAND_BIT(COMMAND_MODELS) | COMMAND_BIT(COMMAND_TRUST) | ABOUT_POLICY | WITH_GATE |
         COMMAND_BIT(COMMAND_UNDO) | ABOUT_DRAFTS,
     FIELD(policies), "FILE", NULL, "Add a policy layer; may be repeated"},
    {"--allow-host", NULL, FLAG_LIST, COMMAND_BIT(COMMAND_MCP_APPROVE) | WITH_GATE, FIELD(hosts), "HOST[:PORT]", NULL,
     "Connect there without asking; may be repeated"},
    {"--publish", NULL, FLAG_PORTS, WITH_GATE, FIELD(published), "PORT", NULL, "Show a sandbox port on 127.0.0.1"},
    {"--continue", NULL, FLAG_SWITCH, WITH_MODEL, FIELD(continues), NULL, NULL,
     "Go on with the newest conversation here"},
    {"--resume", NULL, FLAG_OPTIONAL, WITH_MODEL, FIELD(resume), "[ID]", NULL,
     "Go on with that conversation, or pick one"},
    {"--plain", NULL, FLAG_SWITCH, WITH_SCREEN, FIELD(plain), NULL, NULL, "Append-only text, as for a screen reader"},
    {"--theme", NULL, FLAG_TEXT, WITH_SCREEN, FIELD(theme), "NAME", NULL, "The colours; /theme lists them"},
    {"--all", NULL, FLAG_SWITCH, COMMAND_BIT(COMMAND_SESSIONS), FIELD(all), NULL, NULL, "List every workspace's"},
    {"--output", NULL, FLAG_OUTPUT, HEADLESS, FIELD(output), NULL, output_names,
     "The answer, the result, or every event"},
    {"--timeout", NULL, FLAG_COUNT, HEADLESS, FIELD(timeout_s), "SECONDS", NULL, "Stop after this long"},
    {"--max-turns", NULL, FLAG_COUNT, COMMAND_BIT(COMMAND_RUN), FIELD(max_turns), "N", NULL,
     "Stop after N requests to the model"},
    {"--wait-for-approver", NULL, FLAG_SWITCH, COMMAND_BIT(COMMAND_RUN), FIELD(wait_for_approver), NULL, NULL,
     "Let holdfast watch --approve answer"},
    {"--approve", NULL, FLAG_SWITCH, COMMAND_BIT(COMMAND_WATCH), FIELD(approve), NULL, NULL,
     "Answer the run's requests"},
    {"--json", NULL, FLAG_SWITCH,
     COMMAND_BIT(COMMAND_MCP_LIST) | COMMAND_BIT(COMMAND_MODELS) | COMMAND_BIT(COMMAND_SESSIONS) |
         COMMAND_BIT(COMMAND_TRUST) | COMMAND_BIT(COMMAND_DRAFTS),
     FIELD(json), NULL, NULL, "Print the report as JSON"},
    {"--anchors", NULL, FLAG_TEXT, COMMAND_BIT(COMMAND_REPORT_VERIFY), FIELD(anchors), "FILE", NULL,
     "Hold the logs against the seals in FILE"},
    {"--key", NULL, FLAG_TEXT, COMMAND_BIT(COMMAND_EVIDENCE_VERIFY) | COMMAND_BIT(COMMAND_REPORT_VERIFY), FIELD(key),
     "PEM", NULL, "The signer's public key, in this file"},
    {"--before", NULL, FLAG_TEXT, COMMAND_BIT(COMMAND_REPORT_PRUNE), FIELD(before), "DATE", NULL,
     "Runs begun before this YYYY-MM-DD, in UTC"},
    {"--keep", NULL, FLAG_COUNT, COMMAND_BIT(COMMAND_REPORT_PRUNE), FIELD(keep), "N", NULL,
     "All but the newest N runs"},
    {"--format", NULL, FLAG_TEXT, COMMAND_BIT(COMMAND_REPORT), FIELD(format), NULL, report_formats,
     "HTML is one page, with a timeline"},
    {"--out", NULL, FLAG_TEXT, EXPORTING, FIELD(out), "FILE", NULL, "Write the pack here"},
    {"--last", NULL, FLAG_COUNT, EXPORTING, FIELD(last), "N", NULL, "Include the newest N runs"},
    {"--run", NULL, FLAG_LIST, EXPORTING, FIELD(runs), "ID", NULL, "Include this run; may be repeated"},
    {"--html", NULL, FLAG_TEXT, EXPORTING | COMMAND_BIT(COMMAND_EVIDENCE_VERIFY), FIELD(html), "FILE", NULL,
     "Also write a page for a reviewer"},
    {"--require", NULL, FLAG_LIST, COMMAND_BIT(COMMAND_TRUST), FIELD(required), "ID,...", NULL,
     "Fail unless these boundaries hold"},
    {"--env", NULL, FLAG_LIST, COMMAND_BIT(COMMAND_MCP_ADD), FIELD(server_variables), "NAME=VALUE", NULL,
     "Give the server a variable"},
    {"--header", NULL, FLAG_LIST, COMMAND_BIT(COMMAND_MCP_ADD), FIELD(server_headers), "NAME:VALUE", NULL,
     "Send the server a header"},
    {"--host", NULL, FLAG_LIST, COMMAND_BIT(COMMAND_MCP_ADD), FIELD(hosts), "HOST[:PORT]", NULL,
     "Let the server connect there"},
    {"--workspace", NULL, FLAG_TEXT, COMMAND_BIT(COMMAND_MCP_ADD), FIELD(server_access), NULL, access_choices,
     "What the server may do to your files"},
    {"--allow", NULL, FLAG_LIST, COMMAND_BIT(COMMAND_MCP_ADD), FIELD(server_tools), "TOOL", NULL,
     "Call that tool without asking"},
    {"--only", NULL, FLAG_LIST, SELECTING | SETTLING, FIELD(only), "PATH", NULL,
     "Take just this path; may be repeated"},
    {"--with", NULL, FLAG_LIST, SELECTING, FIELD(with), "PATH", NULL, "Add an ignored or a guarded path; likewise"},
    {"--yes", NULL, FLAG_SWITCH, COMMAND_BIT(COMMAND_MCP_APPROVE) | SETTLING, FIELD(yes), NULL, NULL, "Do not ask"},
    {"--complete", NULL, FLAG_SWITCH, COMMAND_BIT(COMMAND_INTERACTIVE), FIELD(completes), NULL, NULL,
     "For shells: complete the words after --"},
    {"--help", "-h", FLAG_HELP, EVERY_COMMAND, 0, NULL, NULL, "Show this help"},
    {"--version", NULL, FLAG_VERSION, EVERY_COMMAND, 0, NULL, NULL, "Show the version"},
    {0},
};

const struct command_descriptor *command_named(const char *name)
{
    for (const struct command_descriptor *command = cli_commands; command->name; command++)
        if (string_equal(command->name, name))
            return command;
    return NULL;
}

void flag_write_value(struct buf *out, const struct flag_descriptor *flag)
{
    buf_append(out, view_of(flag->value));
    for (size_t i = 0; flag->choices && flag->choices[i]; i++)
        buf_format(out, "%s%s", i ? "|" : "", flag->choices[i]);
}
