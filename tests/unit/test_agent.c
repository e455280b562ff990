/* The agent as its own process, with the test in the gate's place. */
#include "core/base/json_raw.h"
#include "core/os/file.h"
#include "support/check.h"
#include "tools/agent/agent.h"
#include "tools/providers/formats.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 30000 };

struct gate {
    struct channel channel;
    pid_t agent;
    struct message last;
    struct buf notices;
    struct buf roles; /* of the history events */
};

static bool run_touch(struct buf *out, const struct tool_context *context, const cJSON *arguments, struct error *err)
{
    AUTO_JSON cJSON *request = message_new("execute");
    AUTO_MESSAGE struct message reply = {0};
    buf_append_string(out, "touched");
    return context->request(context->gate, &reply, request, VIEW(""), err);
}

static const struct parameter no_parameters[] = {{0}};
static const struct tool touch = {"touch", "Touches", no_parameters, run_touch};
static const struct tool banned = {"banned", "Is denied", no_parameters, run_touch};
static const struct tool *const tools[] = {&touch, &banned, NULL};

static bool confine_nothing(enum role role, struct error *err)
{
    return true;
}

static bool confine_badly(enum role role, struct error *err)
{
    return error_set(err, ERROR_NO_SANDBOX, "no seccomp");
}

/* `json` has single quotes for double ones. */
static void send_to(struct gate *gate, const char *json, const char *body)
{
    AUTO_FREE char *text = string_copy(json);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    AUTO_JSON cJSON *parsed = NULL;
    assert_true(json_parse(&parsed, view_of(text), NULL));
    assert_true(channel_send(&gate->channel, parsed, view_of(body)));
}

/* Requires the next message that is no event to be of this type, or stops at an event of it. Lends its body. */
static const char *await(struct gate *gate, const char *type)
{
    for (;;) {
        assert_int_equal(channel_receive(&gate->channel, &gate->last, PATIENCE_MS), ARRIVAL_MESSAGE);
        if (message_is(&gate->last, "notice"))
            buf_format(&gate->notices, "%s\n", json_text(gate->last.json, "message"));
        if (message_is(&gate->last, "history"))
            buf_format(&gate->roles, "%.*s", VIEW_ARGS(json_raw_member(buf_view(&gate->last.body), "role")));
        if (message_is(&gate->last, type))
            return buf_string(&gate->last.body);
        if (!strstr("notice history compaction usage assistant_text", json_text(gate->last.json, "type")))
            fail_msg("expected %s, got %s", type, json_text(gate->last.json, "type"));
    }
}

static void grant(struct gate *gate, const char *type, const char *body)
{
    await(gate, type);
    send_to(gate, "{'type':'reply','ok':true}", body);
}

static void refuse(struct gate *gate, const char *kind)
{
    AUTO_FREE char *reply = string_format("{'type':'reply','ok':false,'kind':'%s','message':'no'}", kind);
    send_to(gate, reply, NULL);
}

static void await_end(struct gate *gate, const char *stop_reason)
{
    await(gate, "turn_done");
    assert_string_equal(json_text(gate->last.json, "stop_reason"), stop_reason);
}

/* Answers the model request in hand with "Said." and a call to each tool in `names`, which spaces separate. */
static void answer(struct gate *gate, const char *names, const char *finish)
{
    AUTO_BUF struct buf stream = {0};
    buf_append_string(&stream, "data: {\"choices\":[{\"delta\":{\"content\":\"Said.\",\"tool_calls\":[{}");
    for (struct view rest = view_of(names), name; view_split(&rest, ' ', &name);)
        buf_format(&stream, ",{\"function\":{\"name\":\"%.*s\",\"arguments\":\"{}\"}}", VIEW_ARGS(name));
    buf_format(&stream, "]},\"finish_reason\":\"%s\"}],\"usage\":{\"prompt_tokens\":2048}}\n\n", finish);
    send_to(gate, "{'type':'chunk','status':200}", buf_string(&stream));
    send_to(gate, "{'type':'reply','ok':true}", NULL);
}

static void answer_status(struct gate *gate, int status, int wait_ms)
{
    AUTO_FREE char *head =
        string_format("{'type':'chunk','status':%d,'headers':{'retry-after-ms':'%d'}}", status, wait_ms);
    send_to(gate, head, "trouble");
    send_to(gate, "{'type':'reply','ok':true}", NULL);
}

static void gate_close(struct gate *gate)
{
    int status = -1;
    channel_free(&gate->channel);
    assert_int_equal(waitpid(gate->agent, &status, 0), gate->agent);
    assert_int_equal(status, 0);
    message_free(&gate->last);
    buf_free(&gate->notices);
    buf_free(&gate->roles);
}

#define AUTO_GATE CLEANUP(gate_close)

static struct gate gate_open(confine_function *confine)
{
    int ends[2];
    assert_true(fd_socket_pair(ends, NULL));
    assert_int_equal(fflush(NULL), 0);
    struct gate gate = {.channel.fd = ends[0], .agent = fork()};
    if (gate.agent == 0) {
        struct channel channel = {.fd = ends[1]};
        fd_close(&ends[0]);
        assert_true(signal(SIGPIPE, SIG_IGN) != SIG_ERR);
        /* cmocka would catch a crash and run the remaining tests in this child too, each forking again. */
        static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS};
        for (size_t i = 0; i < COUNT_OF(crashes); i++)
            (void)signal(crashes[i], SIG_DFL);
        agent_serve(&channel, &(struct agent_parts){.tools = tools, .formats = wire_formats, .confine = confine});
        channel_free(&channel);
        exit(0);
    }
    fd_close(&ends[1]);
    await(&gate, "ready");
    return gate;
}

static void begin_turn(struct gate *gate)
{
    send_to(gate, "{'type':'turn','text':'Go.','mode':'plan'}", NULL);
}

/* Up to the read of AGENTS.md, which is then in hand. */
static struct gate start_reading(void)
{
    struct gate gate = gate_open(confine_nothing);
    send_to(&gate, "{'type':'configure','api':'chat','model':'m','workspace':'/w','tools_denied':['banned']}", NULL);
    begin_turn(&gate);
    grant(&gate, "skills", "");
    await(&gate, "instructions");
    return gate;
}

/* Up to the first model request, which is then in hand. */
static struct gate start(const char *instructions)
{
    struct gate gate = start_reading();
    send_to(&gate, "{'type':'reply','ok':true}", instructions);
    await(&gate, "model");
    return gate;
}

static void an_agent_that_cannot_confine_itself_says_so_and_ends(void **state)
{
    AUTO_GATE struct gate gate = gate_open(confine_badly);
    assert_false(json_true(gate.last.json, "confined"));
    assert_string_equal(json_text(gate.last.json, "message"), "no seccomp");
    assert_int_equal(channel_receive(&gate.channel, &gate.last, PATIENCE_MS), ARRIVAL_CLOSED);
}

static void a_change_of_mode_only_extends_the_request(void **state)
{
    AUTO_GATE struct gate gate = start("Use tabs.");
    AUTO_FREE char *first = view_copy(view_slice(buf_view(&gate.last.body), 0, gate.last.body.len - strlen("]}")));
    assert_contains(first, "Use tabs.\\n</untrusted-");
    assert_contains(first, "Go.\\n\\n[Holdfast: the mode is now plan.");
    assert_null(strstr(first, "banned"));
    answer(&gate, "", "stop");
    await_end(&gate, "done");
    assert_string_equal(json_text(gate.last.json, "output"), "Said.");

    send_to(&gate, "{'type':'turn','text':'More.','mode':'auto'}", NULL);
    const char *second = await(&gate, "model");
    assert_true(string_starts(second, first));
    assert_contains(second, "More.\\n\\n[Holdfast: the mode is now auto.");
    assert_string_equal(buf_string(&gate.roles), "\"system\"\"user\"\"assistant\"\"user\"");
}

static void claude_md_stands_in_for_a_missing_agents_md(void **state)
{
    AUTO_GATE struct gate gate = start_reading();
    assert_string_equal(json_text(gate.last.json, "path"), "AGENTS.md");
    refuse(&gate, "not_found");
    await(&gate, "instructions");
    send_to(&gate, "{'type':'reply','ok':true,'damage':'it is not UTF-8'}", "Caf\xef\xbf\xbd rules.");
    assert_string_equal(json_text(gate.last.json, "path"), "CLAUDE.md");
    assert_contains(await(&gate, "model"), "Caf\xef\xbf\xbd rules.");
    assert_contains(buf_string(&gate.notices), "Parts of CLAUDE.md are unreadable");
}

static void long_instructions_are_cut_and_a_server_that_drops_input_is_noticed(void **state)
{
    AUTO_FREE char *instructions = string_format("Head%040000dTail", 0);
    AUTO_GATE struct gate gate = start(instructions);
    assert_contains(buf_string(&gate.last.body), "Head0");
    assert_null(strstr(buf_string(&gate.last.body), "Tail"));
    answer(&gate, "", "stop");
    await_end(&gate, "done");
    assert_contains(buf_string(&gate.notices), "AGENTS.md is long");
    assert_contains(buf_string(&gate.notices), "OLLAMA_CONTEXT_LENGTH");
}

static void unknown_denied_and_failed_calls_get_results_and_the_turn_goes_on(void **state)
{
    AUTO_GATE struct gate gate = start("");
    answer(&gate, "fly banned touch touch", "stop");
    grant(&gate, "tool_begin", NULL);
    assert_string_equal(await(&gate, "tool_end"), "Error (invalid): unknown tool \"fly\". The tools are: touch");
    await(&gate, "tool_begin");
    refuse(&gate, "denied");
    assert_string_equal(await(&gate, "tool_end"), "Error (denied): no");
    grant(&gate, "tool_begin", NULL);
    await(&gate, "execute");
    refuse(&gate, "limit");
    assert_string_equal(await(&gate, "tool_end"), "Error (limit): no\ntouched");
    assert_false(json_true(gate.last.json, "ok"));
    grant(&gate, "tool_begin", NULL);
    grant(&gate, "execute", NULL);
    assert_string_equal(await(&gate, "tool_end"), "touched");
    assert_true(json_true(gate.last.json, "ok"));
    assert_contains(await(&gate, "model"), "\"tool_call_id\":\"hf0000006\",\"content\":\"touched\"}]");
    answer(&gate, "", "stop");
    await_end(&gate, "done");
    assert_int_equal(gate.notices.len, 0);
}

static void calls_after_an_interrupt_get_results_and_never_run(void **state)
{
    AUTO_GATE struct gate gate = start("");
    answer(&gate, "touch touch", "tool_calls");
    grant(&gate, "tool_begin", NULL);
    send_to(&gate, "{'type':'interrupt'}", NULL);
    grant(&gate, "execute", NULL);
    await(&gate, "tool_end");
    await_end(&gate, "interrupted");
    begin_turn(&gate);
    assert_contains(await(&gate, "model"), "Error (interrupted): not run");
    assert_string_equal(buf_string(&gate.roles),
                        "\"system\"\"user\"\"assistant\"\"result\"\"result\"\"assistant\"\"user\"");
    answer(&gate, "", "stop");
    await_end(&gate, "done");
}

static void a_spent_budget_ends_the_turn(void **state)
{
    AUTO_GATE struct gate gate = start("");
    answer(&gate, "touch touch", "tool_calls");
    await(&gate, "tool_begin");
    refuse(&gate, "limit");
    await(&gate, "tool_end");
    await_end(&gate, "limit");
    assert_contains(buf_string(&gate.roles), "\"assistant\"\"result\"\"result\"\"assistant\"");
}

static void a_call_in_a_cut_off_answer_never_runs_even_if_it_parses(void **state)
{
    AUTO_GATE struct gate gate = start("");
    for (int round = 0; round < 3; round++) {
        if (round > 0)
            await(&gate, "model");
        answer(&gate, "touch", "length");
        grant(&gate, "tool_begin", NULL);
        assert_contains(await(&gate, "tool_end"), "not run, because the answer was cut off");
    }
    await_end(&gate, "limit");
}

static void a_call_in_a_refusal_never_runs(void **state)
{
    AUTO_GATE struct gate gate = start("");
    answer(&gate, "touch", "content_filter");
    grant(&gate, "tool_begin", NULL);
    assert_contains(await(&gate, "tool_end"), "not run");
    await_end(&gate, "refusal");
}

static void retries_are_bounded_and_visible(void **state)
{
    AUTO_GATE struct gate gate = start("");
    AUTO_FREE char *request = view_copy(buf_view(&gate.last.body));
    for (int retry = 0; retry < 3; retry++) {
        answer_status(&gate, 503, 0);
        await(&gate, "notice");
        assert_true(json_true(gate.last.json, "retry"));
        assert_string_equal(await(&gate, "model"), request);
    }
    answer_status(&gate, 503, 0);
    await_end(&gate, "error");
    assert_contains(json_text(gate.last.json, "message"), "gave up after 4 attempts");
    assert_contains(buf_string(&gate.notices), "Retry 3 of 3 in 0.0 s: the model endpoint answered HTTP 503: trouble");
}

static void lasting_faults_and_the_gates_refusals_are_not_retried(void **state)
{
    AUTO_GATE struct gate gate = start("");
    answer_status(&gate, 401, 0);
    await_end(&gate, "error");
    begin_turn(&gate);
    await(&gate, "model");
    send_to(&gate, "{'type':'chunk','status':200,'headers':{'x-should-retry':'true'}}", NULL);
    refuse(&gate, "denied");
    await_end(&gate, "policy");
}

static void an_interrupt_ends_the_wait_before_a_retry(void **state)
{
    AUTO_GATE struct gate gate = start("");
    answer_status(&gate, 429, 2 * PATIENCE_MS);
    await(&gate, "notice");
    send_to(&gate, "{'type':'interrupt'}", NULL);
    await_end(&gate, "interrupted");
}

static void text_before_an_interrupt_is_remembered_and_text_before_a_retry_is_not(void **state)
{
    AUTO_GATE struct gate gate = start("");
    const char *head = "{'type':'chunk','status':200,'headers':{'retry-after':'0'}}";
    send_to(&gate, head, "data: {\"choices\":[{\"delta\":{\"content\":\"Void\"}}]}\n\n");
    refuse(&gate, "timeout");
    await(&gate, "model");
    send_to(&gate, head, "data: {\"choices\":[{\"delta\":{\"content\":\"Half\"}}]}\n\n");
    send_to(&gate, "{'type':'interrupt'}", NULL);
    refuse(&gate, "interrupted");
    await_end(&gate, "interrupted");
    begin_turn(&gate);
    assert_contains(await(&gate, "model"), "\"content\":\"Half\\n\\n[Holdfast: the developer interrupted");
}

static void reasoning_goes_back_only_to_its_own_origin_and_model(void **state)
{
    static const struct {
        const char *endpoint;
        bool gets_it;
    } steps[] = {{"'model':'m','origin':'http://other'", false}, {"'model':'other'", false}, {"'model':'m'", true}};
    AUTO_GATE struct gate gate = start("");
    send_to(&gate, "{'type':'chunk','status':200}",
            "data: {\"choices\":[{\"delta\":{\"content\":\"Said.\",\"reasoning\":\"Private.\"}}]}\n\ndata: [DONE]\n\n");
    send_to(&gate, "{'type':'reply','ok':true}", NULL);
    await(&gate, "reasoning");
    await_end(&gate, "done");
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        AUTO_FREE char *configure = string_format("{'type':'configure','api':'chat',%s}", steps[i].endpoint);
        send_to(&gate, configure, NULL);
        begin_turn(&gate);
        assert_int_equal(strstr(await(&gate, "model"), "Private.") != NULL, steps[i].gets_it);
        answer(&gate, "", "stop");
        await_end(&gate, "done");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_agent_that_cannot_confine_itself_says_so_and_ends),
        cmocka_unit_test(a_change_of_mode_only_extends_the_request),
        cmocka_unit_test(claude_md_stands_in_for_a_missing_agents_md),
        cmocka_unit_test(long_instructions_are_cut_and_a_server_that_drops_input_is_noticed),
        cmocka_unit_test(unknown_denied_and_failed_calls_get_results_and_the_turn_goes_on),
        cmocka_unit_test(calls_after_an_interrupt_get_results_and_never_run),
        cmocka_unit_test(a_spent_budget_ends_the_turn),
        cmocka_unit_test(a_call_in_a_cut_off_answer_never_runs_even_if_it_parses),
        cmocka_unit_test(a_call_in_a_refusal_never_runs),
        cmocka_unit_test(reasoning_goes_back_only_to_its_own_origin_and_model),
        cmocka_unit_test(retries_are_bounded_and_visible),
        cmocka_unit_test(lasting_faults_and_the_gates_refusals_are_not_retried),
        cmocka_unit_test(an_interrupt_ends_the_wait_before_a_retry),
        cmocka_unit_test(text_before_an_interrupt_is_remembered_and_text_before_a_retry_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
