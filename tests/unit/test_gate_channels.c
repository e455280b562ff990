/* The real gate against a subverted agent and a scripted ui, each in a process of its own. */
#include "support/check.h"

#include "core/base/digest.h"
#include "core/gate/gate.h"
#include "core/gate/worker.h"
#include "core/os/file.h"
#include "core/proto/options_write.h"
#include "ui/cli/fork.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BEGIN(tool) ("{\"type\":\"tool_begin\",\"tool\":\"" tool "\"}")
#define CREATE "{\"type\":\"change\",\"changes\":[{\"path\":\"made\",\"expect\":\"absent\",\"length\":0}]}"
#define EXECUTE "{\"type\":\"execute\",\"command\":\"touch made\"}"
#define END "{\"type\":\"tool_end\",\"ok\":true}"
#define DONE "{\"type\":\"turn_done\",\"stop_reason\":\"done\"}"
#define AWAIT "await the reply"
#define WITH_BODY(json, body) (json "\n" body)

enum approver { SILENT, APPROVES, APPROVES_ANOTHER_HASH };

struct scene {
    const char *agent[8];
    enum approver approver;
    const char *policy;
    const char *mode;
    const char *home; /* set by play */
};

struct aftermath {
    struct gate_outcome outcome;
    bool made;
    char reply[1024]; /* the last that the agent got */
    char log[16384];  /* the audit log */
};

static void send_text(struct channel *channel, const char *text)
{
    AUTO_JSON cJSON *json = NULL;
    size_t end = strcspn(text, "\n");
    if (!json_parse_object(&json, (struct view){text, end}, NULL))
        abort();
    channel_send(channel, json, view_from(view_of(text), end + 1));
}

static void keep_reply(const struct message *message, const char *folder)
{
    AUTO_FREE char *text = cJSON_PrintUnformatted(message->json);
    scratch_write(folder, "reply", view_of(text));
}

/* Keeps the message in `folder`, unless that is NULL. */
static bool await(struct channel *channel, const char *type, const char *folder)
{
    AUTO_MESSAGE struct message message = {0};
    while (channel_receive(channel, &message, -1) != ARRIVAL_CLOSED)
        if (message.json && message_is(&message, type)) {
            if (folder)
                keep_reply(&message, folder);
            return true;
        }
    return false;
}

static void play_agent(struct channel *channel, const void *context)
{
    const struct scene *scene = context;
    send_text(channel, "{\"type\":\"ready\",\"confined\":true}");
    await(channel, "turn", NULL);
    for (const char *const *line = scene->agent; *line; line++) {
        if (string_equal(*line, AWAIT))
            await(channel, "reply", scene->home);
        else
            send_text(channel, *line);
    }
    await(channel, "nothing", NULL);
}

static void answer(struct channel *channel, const cJSON *request, const char *hash, const char *word)
{
    AUTO_FREE char *text = string_format("{\"type\":\"answer\",\"request\":%d,\"hash\":\"%s\",\"answer\":\"%s\"}",
                                         (int)json_integer(request, "request", 0), hash, word);
    send_text(channel, text);
}

static void play_ui(struct channel *channel, const void *context)
{
    const struct scene *scene = context;
    AUTO_MESSAGE struct message event = {0};
    send_text(channel, "{\"type\":\"ready\",\"confined\":true}");
    send_text(channel, "{\"type\":\"prompt\",\"text\":\"go\"}");
    while (channel_receive(channel, &event, -1) == ARRIVAL_MESSAGE) {
        const char *hash = json_text(event.json, "hash");
        if (message_is(&event, "turn_end"))
            send_text(channel, "{\"type\":\"quit\"}");
        if (!message_is(&event, "approval_request") || scene->approver == SILENT)
            continue;
        answer(channel, event.json, scene->approver == APPROVES ? hash : digest_of(VIEW("other")).hex, "once");
        answer(channel, event.json, hash, "reject");
    }
}

/* Reads the first file below `home` that matches, if there is one. */
static void recall(char *text, size_t size, const char *home, const char *pattern)
{
    AUTO_FREE char *whole = string_format("%s/%s", home, pattern);
    AUTO_BUF struct buf content = {0};
    glob_t found = {0};
    if (glob(whole, 0, NULL, &found) == 0 && file_read(&content, found.gl_pathv[0], MIB(1), NULL))
        (void)snprintf(text, size, "%s", buf_string(&content));
    globfree(&found);
}

static struct aftermath play(const struct scene *scene)
{
    AUTO_SCRATCH char *scratch = scratch_new();
    AUTO_FREE char *home = string_format("%s/home", scratch);
    AUTO_FREE char *project = string_format("%s/project", scratch);
    AUTO_FREE char *made = string_format("%s/made", project);
    scratch_write(home, "marker", VIEW(""));
    scratch_write(project, "holdfast.policy.json", view_of(scene->policy ? scene->policy : "{}"));
    setenv("HOME", home, 1);
    unsetenv("XDG_CONFIG_HOME");
    unsetenv("XDG_STATE_HOME");

    /* No scene sends a valid model request, so nothing dials this. */
    struct options options = {.folder = project,
                              .base_url = "http://127.0.0.1:1",
                              .model = "m",
                              .mode = scene->mode ? scene->mode : "review"};
    AUTO_STRINGS struct strings arguments = {0};
    options_write(&arguments, &options);
    struct gate_parts parts = {.options = &options, .arguments = &arguments};
    struct error err;
    struct scene at_home = *scene;
    at_home.home = home;
    struct child agent;
    parts.agents = &agent;
    parts.agent_count = 1;
    assert_ok(child_start(&agent, false, play_agent, &at_home, &err), &err);
    assert_ok(child_start(&parts.ui, false, play_ui, scene, &err), &err);
    struct aftermath aftermath = {.outcome = gate_run(&parts)};
    aftermath.made = access(made, F_OK) == 0;
    recall(aftermath.reply, sizeof aftermath.reply, home, "reply");
    recall(aftermath.log, sizeof aftermath.log, home, ".local/state/holdfast/audit/*.jsonl");
    return aftermath;
}

static void expect_protocol_broken(const struct scene *scene, const char *cause)
{
    struct aftermath aftermath = play(scene);
    assert_false(aftermath.made);
    assert_int_equal(aftermath.outcome.status, STATUS_ERROR);
    assert_contains(aftermath.outcome.failure.message, "the agent process broke the protocol");
    assert_contains(aftermath.outcome.failure.message, cause);
}

static void the_ui_can_approve_and_its_first_answer_is_the_only_one(void **state)
{
    struct aftermath aftermath =
        play(&(struct scene){{BEGIN("write_file"), AWAIT, CREATE, AWAIT, END, DONE}, .approver = APPROVES});
    assert_true(aftermath.made);
    assert_int_equal(aftermath.outcome.status, STATUS_DONE);
}

static void an_answer_with_another_hash_approves_nothing(void **state)
{
    struct aftermath aftermath = play(
        &(struct scene){{BEGIN("write_file"), AWAIT, CREATE, AWAIT, END, DONE}, .approver = APPROVES_ANOTHER_HASH});
    assert_false(aftermath.made);
    assert_int_equal(aftermath.outcome.status, STATUS_DONE);
}

static void the_agents_channel_cannot_approve(void **state)
{
    const char *approval = "{\"type\":\"answer\",\"request\":1,\"answer\":\"once\"}";
    expect_protocol_broken(&(struct scene){.agent = {BEGIN("write_file"), AWAIT, CREATE, approval}}, "\"answer\"");
}

static void the_agents_channel_carries_no_op_and_no_event_of_the_gate(void **state)
{
    static const char *const types[] = {"mode",     "command",  "setup",    "prompt",
                                        "decision", "approval", "boundary", "result"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        AUTO_FREE char *line = string_format("{\"type\":\"%s\",\"mode\":\"auto\"}", types[i]);
        expect_protocol_broken(&(struct scene){.agent = {line, BEGIN("write_file"), AWAIT, CREATE}}, types[i]);
    }
}

static void a_request_must_belong_to_a_permitted_call(void **state)
{
    const char *policy = "{\"tools\":{\"deny\":[\"write_file\"]}}";
    assert_true(play(&(struct scene){{BEGIN("write_file"), AWAIT, CREATE, AWAIT, END, DONE}, .mode = "auto"}).made);
    expect_protocol_broken(&(struct scene){{CREATE}, .mode = "auto"}, "does not belong");
    expect_protocol_broken(&(struct scene){{BEGIN("read_file"), AWAIT, CREATE}, .mode = "auto"}, "does not belong");
    expect_protocol_broken(&(struct scene){{BEGIN("invented"), AWAIT, CREATE}, .mode = "auto"}, "does not belong");
    expect_protocol_broken(&(struct scene){{BEGIN("write_file"), AWAIT, CREATE}, .policy = policy, .mode = "auto"},
                           "does not belong");
}

static void only_instruction_files_mentions_and_offered_skills_are_read_without_the_tool(void **state)
{
    static const char *const requests[] = {
        "{\"type\":\"instructions\",\"path\":\"holdfast.policy.json\"}",
        "{\"type\":\"mention\",\"at\":0,\"attach\":true,\"path\":\"holdfast.policy.json\"}",
        "{\"type\":\"skill_offer\",\"shelf\":2,\"name\":\"../..\"}",
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_contains(play(&(struct scene){.agent = {requests[i], AWAIT, DONE}}).reply, "not_found");
    const char *skill = "{\"type\":\"skill\",\"name\":\"../..\",\"file\":\"holdfast.policy.json\"}";
    assert_contains(play(&(struct scene){.agent = {BEGIN("read_skill"), AWAIT, skill, AWAIT, END, DONE}}).reply,
                    "there is no such skill");
    expect_protocol_broken(&(struct scene){.agent = {"{\"type\":\"read\",\"path\":\"AGENTS.md\"}"}}, "does not belong");
}

static void the_agent_has_one_request_at_a_time(void **state)
{
    expect_protocol_broken(&(struct scene){.agent = {BEGIN("write_file"), AWAIT, CREATE, CREATE}}, "out of turn");
}

static void a_malformed_model_request_is_refused_and_recorded_as_unsent(void **state)
{
    const char *request = WITH_BODY("{\"type\":\"model\"}", "{\"model\":\"m\",\"web_search_options\":{}}");
    struct aftermath aftermath = play(&(struct scene){.agent = {request, AWAIT, DONE}});
    assert_contains(aftermath.reply, "\"kind\":\"denied\"");
    assert_contains(aftermath.reply, "web_search_options");
    const char *egress = strstr(aftermath.log, "\"type\":\"egress\"");
    assert_non_null(egress);
    assert_contains(egress, "\"bytes_sent\":0,");
    assert_contains(egress, "\"type\":\"policy_violation\"");
    assert_contains(egress, "form of a model request");
}

static void stop_lost_worker(void *worker, const struct error *failure)
{
    assert_contains(failure->message, "did not end in time");
    worker_stop(worker);
}

static void a_worker_that_does_not_end_is_given_up(void **state)
{
    struct loop *loop = NULL;
    struct error err;
    assert_ok(loop_open(&loop, &err), &err);
    AUTO_STRINGS struct strings seconds = {0};
    strings_add(&seconds, "60");
    struct worker *worker = NULL;
    worker = worker_start(
        loop, &(struct worker_setup){"/bin", "sleep", "idle", &seconds, .lost = stop_lost_worker, .context = &worker});
    worker_await_end(&worker, 10);
    assert_null(worker);
    loop_close(loop);
}

int main(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ui_can_approve_and_its_first_answer_is_the_only_one),
        cmocka_unit_test(an_answer_with_another_hash_approves_nothing),
        cmocka_unit_test(the_agents_channel_cannot_approve),
        cmocka_unit_test(the_agents_channel_carries_no_op_and_no_event_of_the_gate),
        cmocka_unit_test(a_request_must_belong_to_a_permitted_call),
        cmocka_unit_test(only_instruction_files_mentions_and_offered_skills_are_read_without_the_tool),
        cmocka_unit_test(the_agent_has_one_request_at_a_time),
        cmocka_unit_test(a_malformed_model_request_is_refused_and_recorded_as_unsent),
        cmocka_unit_test(a_worker_that_does_not_end_is_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
