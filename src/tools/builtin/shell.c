#include "core/base/utf8.h"
#include "core/proto/job_ending.h"
#include "tools/builtin/builtin.h"
#include "tools/builtin/job.h"

#include <inttypes.h>

static bool shell_judge(const cJSON *reply, struct error *err)
{
    int64_t code = json_integer(reply, "exit_code", -1);
    if (json_is(reply, "outcome", "exited"))
        return code == 0 || error_set(err, ERROR_FAILED, "the command failed with exit code %" PRId64, code);
    if (json_is(reply, "outcome", "timed_out"))
        return error_set(err, ERROR_TIMEOUT,
                         "the command timed out and was stopped; if it needs longer, raise timeout_s");
    if (json_is(reply, "outcome", "stopped"))
        return error_set(err, ERROR_INTERRUPTED, "the command was interrupted before it finished");
    return error_set(err, ERROR_NO_SANDBOX, "the command was not run");
}

static bool shell_add_job_arguments(cJSON *request, const cJSON *arguments, struct error *err)
{
    const cJSON *ports = json_array(arguments, "publish");
    if (!json_true(arguments, "background"))
        return !cJSON_GetArraySize(ports) || error_set(err, ERROR_INVALID, "publish needs background: true");
    json_set_bool(request, "background", true);
    if (ports)
        json_set(request, "publish", json_copy(ports));
    return true;
}

/* The output may tell of a commit or a file that no longer exists, so this comes after it. */
static void shell_write_discarded(struct buf *out, const cJSON *discarded)
{
    if (*json_text(discarded, "sent"))
        buf_format(out,
                   "[The command had already sent data to %s. That is not taken back, so whatever it did there "
                   "stands.]\n",
                   json_text(discarded, "sent"));
    buf_append_string(out, "[Nothing landed. Whatever the output says, the files and the repository have none of this "
                           "command's changes.]\n");
}

/* What the model should know of the limits under which the command ran, or "". */
static const char *shell_hint(const cJSON *reply)
{
    if (json_is(reply, "access", "read_only"))
        return "In plan mode the workspace is read-only.";
    bool failed = json_is(reply, "outcome", "exited") && json_integer(reply, "exit_code", 0) != 0;
    if (failed && json_is(reply, "access", "direct") && json_true(reply, "git_withheld"))
        return "The git directory is read-only unless the person approves the command.";
    return "";
}

static void shell_write_note(struct buf *out, const cJSON *reply)
{
    const char *const parts[] = {json_text(reply, "blocked"), shell_hint(reply), json_text(reply, "landed")};
    AUTO_BUF struct buf note = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (*parts[i])
            buf_format(&note, "%s%s", note.len ? " " : "", parts[i]);
    if (note.len)
        buf_format(out, "[%s]\n", buf_string(&note));
}

static bool shell_run(struct buf *out, const struct tool_context *context, const cJSON *arguments, struct error *err)
{
    const char *command = json_text(arguments, "command");
    int64_t timeout = json_integer(arguments, "timeout_s", 0);
    if (!view_trim(view_of(command)).len)
        return error_set(err, ERROR_INVALID, "command is empty");
    if (timeout < 0)
        return error_set(err, ERROR_INVALID, "timeout_s cannot be negative; leave it out for the default");
    AUTO_JSON cJSON *request = message_new("execute");
    json_set_string(request, "command", command);
    json_set_string(request, "reason", json_string(arguments, "reason"));
    if (timeout)
        json_set_integer(request, "timeout_s", timeout);
    AUTO_MESSAGE struct message reply = {0};
    if (!shell_add_job_arguments(request, arguments, err) ||
        !context->request(context->gate, &reply, request, VIEW(""), err))
        return false;
    if (json_true(arguments, "background")) {
        job_write_reply(out, &reply);
        return !job_ending_is_failure(json_get(reply.json, "ending")) ||
               error_set(err, ERROR_FAILED, "the job failed as it started");
    }

    bool succeeded = shell_judge(reply.json, err);
    utf8_repair(out, buf_view(&reply.body));
    if (reply.body.len && !view_ends(buf_view(out), "\n"))
        buf_append_byte(out, '\n');
    if (succeeded)
        buf_format(out, "[exit code 0%s]\n", reply.body.len ? "" : ", no output");
    shell_write_note(out, reply.json);
    const cJSON *refusal = json_get(reply.json, "refusal");
    if (refusal && !succeeded)
        buf_format(out, "[%s]\n", err->message);
    if (json_get(reply.json, "discarded"))
        shell_write_discarded(out, json_get(reply.json, "discarded"));
    return refusal ? message_get_error(refusal, err) : succeeded;
}

static const struct parameter parameters[] = {
    {"command", PARAMETER_STRING, true, "The command line."},
    {"timeout_s", PARAMETER_INTEGER, false, "The time limit in seconds, for a long build or test run."},
    {"background", PARAMETER_BOOLEAN, false,
     "Start it as a job that keeps running, such as a server or a watcher. It sees every later edit, and later "
     "commands reach it on 127.0.0.1. What it writes counts only once it has ended."},
    {"publish", PARAMETER_INTEGERS, false, "For a job: ports that the person should reach from outside. Asks."},
    {"reason", PARAMETER_STRING, false, "One short sentence for the person who approves it."},
    {0},
};

const struct tool tool_shell = {
    .name = "shell",
    .description = "Run a shell command in the sandbox and get its output and exit code. Each call starts afresh in "
                   "the starting folder, with no terminal and no input, and nothing that it starts outlives it, unless "
                   "it is a background job.",
    .parameters = parameters,
    .run = shell_run,
};
