#include "tools/agent/calls.h"

#include "tools/agent/schema.h"

cJSON *calls_offer(const struct agent *agent)
{
    AUTO_STRINGS struct strings denied = {0};
    json_strings(&denied, agent->link.settings, "tools_denied");
    cJSON *tools = json_new_array();
    for (const struct tool *const *tool = agent->parts->tools; *tool; tool++)
        if (!strings_contain(&denied, (*tool)->name))
            json_set(tools, NULL, schema_describe(*tool));
    return tools;
}

bool calls_renew_offer(struct agent *agent, struct error *err)
{
    if (!agent->parts->mcp || !json_true(agent->link.settings, "mcp"))
        return true;
    struct tool_context context = {.request = link_request, .gate = &agent->link};
    json_free_variable(&agent->tools);
    agent->tools = calls_offer(agent);
    return agent->parts->mcp->offer(agent->tools, &context, err);
}

static const struct tool *find_tool(const struct agent *agent, struct view name, struct error *err)
{
    for (const struct tool *const *tool = agent->parts->tools; *tool; tool++)
        if (view_is(name, (*tool)->name))
            return *tool;
    AUTO_BUF struct buf names = {0};
    for (const cJSON *tool = agent->tools->child; tool; tool = tool->next)
        buf_format(&names, "%s%s", names.len > 0 ? ", " : "", json_text(tool, "name"));
    error_format(err, ERROR_INVALID, "unknown tool \"%.*s\". The tools are: %s", VIEW_ARGS(view_slice(name, 0, 64)),
                 buf_string(&names));
    return NULL;
}

static bool run_tool(struct buf *out, struct agent *agent, const struct call *call, enum finish finish,
                     struct error *err)
{
    if (finish == FINISH_CUT_OFF)
        return error_set(err, ERROR_LIMIT,
                         "not run, because the answer was cut off by the output token limit. Make fewer or smaller "
                         "calls, and write a long file in parts");
    if (finish == FINISH_REFUSED)
        return error_set(err, ERROR_FAILED, "not run, because the answer ended in a refusal");
    if (call->damaged)
        return error_set(err, ERROR_INVALID, "not run, because the arguments hold NUL or invalid Unicode");
    struct tool_context context = {.request = link_request, .gate = &agent->link, .seen = &agent->seen};
    if (agent->parts->mcp && view_starts(buf_view(&call->name), agent->parts->mcp->prefix))
        return agent->parts->mcp->run(out, &context, buf_view(&call->arguments), err);
    const struct tool *tool = find_tool(agent, buf_view(&call->name), err);
    AUTO_JSON cJSON *arguments = NULL;
    return tool && schema_parse_arguments(&arguments, tool, buf_view(&call->arguments), err) &&
           tool->run(out, &context, arguments, err);
}

/* `failure` is NULL on success. Chat Completions has no flag for a failure, so the text has to say it. */
static void fill_result(struct entry *result, const struct call *call, const struct error *failure, struct view output)
{
    result->kind = ENTRY_RESULT;
    result->failed = failure != NULL;
    buf_append(&result->call_id, buf_view(&call->id));
    if (failure)
        buf_format(&result->text, "Error (%s): %s%s", error_kind_name(failure->kind), failure->message,
                   output.len > 0 ? "\n" : "");
    buf_append(&result->text, failure || output.len > 0 ? output : VIEW("(no output)"));
}

bool call_perform(struct entry *result, struct agent *agent, const struct call *call, enum finish finish,
                  struct error *err)
{
    AUTO_JSON cJSON *begin = message_new("tool_begin");
    AUTO_MESSAGE struct message reply = {0};
    AUTO_BUF struct buf output = {0};
    json_set_view(begin, "tool", buf_view(&call->name));
    bool begun = link_request(&agent->link, &reply, begin, buf_view(&call->arguments), err);
    bool succeeded = begun && run_tool(&output, agent, call, finish, err);
    if (begun)
        context_add_news(&agent->context, &agent->link, NULL, VIEW(""));
    fill_result(result, call, succeeded ? NULL : err, buf_view(&output));

    AUTO_JSON cJSON *end = message_new("tool_end");
    json_set_bool(end, "ok", succeeded);
    link_send(&agent->link, end, buf_view(&result->text));
    if (!begun && (err->kind == ERROR_LIMIT || err->kind == ERROR_INTERRUPTED))
        return false;
    return link_may_continue(&agent->link, err);
}

void call_skip(struct entry *result, const struct call *call, const struct error *cause)
{
    struct error failure = *cause;
    error_format_prefix(&failure, "not run");
    fill_result(result, call, &failure, VIEW(""));
}
