/* git_status, git_diff and git_log. Each passes its arguments to the request of its own name. */
#include "core/base/utf8.h"
#include "tools/builtin/builtin.h"

#define MAX_SHOWN KIB(48)

static bool git_ask(struct buf *out, const struct tool *tool, const struct tool_context *context,
                    const cJSON *arguments, struct error *err)
{
    AUTO_JSON cJSON *request = message_new(tool->name);
    for (const struct parameter *parameter = tool->parameters; parameter->name; parameter++)
        if (json_get(arguments, parameter->name))
            json_set(request, parameter->name, json_copy(json_get(arguments, parameter->name)));
    AUTO_MESSAGE struct message reply = {0};
    if (!context->request(context->gate, &reply, request, VIEW(""), err))
        return false;
    struct view text = buf_view(&reply.body);
    if (text.len > MAX_SHOWN) {
        utf8_repair(out, view_slice(text, 0, utf8_floor(text, MAX_SHOWN)));
        buf_format(out, "\n[Cut at %zu KiB. Give a path to narrow it.]\n", MAX_SHOWN >> 10);
    } else {
        utf8_repair(out, text);
    }
    buf_append_string(out, json_text(reply.json, "caveats"));
    return true;
}

static bool run_status(struct buf *out, const struct tool_context *context, const cJSON *arguments, struct error *err)
{
    return git_ask(out, &tool_git_status, context, arguments, err);
}

static bool run_diff(struct buf *out, const struct tool_context *context, const cJSON *arguments, struct error *err)
{
    return git_ask(out, &tool_git_diff, context, arguments, err);
}

static bool run_log(struct buf *out, const struct tool_context *context, const cJSON *arguments, struct error *err)
{
    return git_ask(out, &tool_git_log, context, arguments, err);
}

static const struct parameter status_parameters[] = {
    {"path", PARAMETER_STRING, false, "Only this file or folder. End a submodule's with / to look inside it."},
    {0},
};

static const struct parameter diff_parameters[] = {
    {"staged", PARAMETER_BOOLEAN, false, "Show what is staged."},
    {"revision", PARAMETER_STRING, false, "Compare against this commit, such as main or HEAD~2."},
    {"commit", PARAMETER_STRING, false, "Show this commit. With revision: the changes from revision to it."},
    {"path", PARAMETER_STRING, false, "Only this file or folder. End a submodule's with / to look inside it."},
    {0},
};

static const struct parameter log_parameters[] = {
    {"revision", PARAMETER_STRING, false, "The commit to start from. Default: HEAD."},
    {"path", PARAMETER_STRING, false, "Only commits that changed this file or folder."},
    {"count", PARAMETER_INTEGER, false, "Default 20, at most 200."},
    {0},
};

const struct tool tool_git_status = {
    .name = "git_status",
    .description = "The branch, and the staged, changed and untracked files, as in git status --short.",
    .parameters = status_parameters,
    .run = run_status,
};

const struct tool tool_git_diff = {
    .name = "git_diff",
    .description = "A git diff; by default, the unstaged changes to tracked files.",
    .parameters = diff_parameters,
    .run = run_diff,
};

const struct tool tool_git_log = {
    .name = "git_log",
    .description = "Commits, newest first: id, date, author and subject.",
    .parameters = log_parameters,
    .run = run_log,
};
