#include "core/gate/ops.h"

#include "core/gate/commands/commands.h"
#include "core/gate/commands/execution.h"
#include "core/gate/commands/jobs.h"
#include "core/gate/context/dialogue.h"
#include "core/gate/context/input.h"
#include "core/gate/mcp/manage.h"
#include "core/gate/person/grant_menu.h"
#include "core/gate/person/typing.h"
#include "core/gate/posture/boundaries.h"
#include "core/gate/settings.h"
#include "core/gate/state.h"
#include "core/gate/turns.h"
#include "core/gate/undo/undo_restore.h"
#include "core/gate/undo/undo_rewind.h"

#include <signal.h>

enum { MAX_QUEUED = 100 };

static void on_prompt(struct run *run, const cJSON *op)
{
    struct error err;
    const char *text = json_text(op, "text");
    struct agent *agent = agents_find(run, op);
    if (!run->endpoint.model || !agent)
        error_format(&err, ERROR_USAGE, "no model is configured; start with --provider or --base-url, and --model");
    else if (view_trim(view_of(text)).len == 0)
        error_format(&err, ERROR_USAGE, "the prompt is empty");
    else if (agent_turn(agent)->queue.count >= MAX_QUEUED)
        error_format(&err, ERROR_LIMIT, "%d messages are queued already, so this one was not sent", MAX_QUEUED);
    else {
        input_keep(run, op);
        turns_queue(agent, text);
        return;
    }
    if (run_is_headless(run))
        run_fail(run, &err);
    else
        events_error(run_events(run), 0, &err);
}

static void on_command(struct run *run, const cJSON *op)
{
    commands_serve_person(run, json_text(op, "command"));
}

static void on_answer(struct run *run, const cJSON *op)
{
    actions_answer(run_actions(run), &(struct approver){.client = "ui"}, op);
}

static void on_interrupt(struct run *run, const cJSON *op)
{
    struct agent *agent = agents_find(run, op);
    if (agent)
        turns_interrupt(agent, "interrupted");
    else
        actions_interrupt(run_actions(run), 0);
}

static void on_mode(struct run *run, const cJSON *op)
{
    settings_switch_mode(run, json_text(op, "mode"));
}

static void on_probe(struct run *run, const cJSON *op)
{
    (void)op;
    boundaries_probe(run);
}

static void on_setup(struct run *run, const cJSON *op)
{
    run->outcome.wants_demo = json_true(op, "demo");
    if (run->outcome.wants_demo)
        run_end(run, "done", STATUS_DONE, NULL);
    else
        models_serve_setup(run, op);
}

static void on_theme(struct run *run, const cJSON *op)
{
    struct error err;
    const char *name = json_text(op, "name");
    peer_send(run_client(run), op, VIEW(""));
    if (config_save_theme(&run->config, name, &err))
        events_notice(run_events(run), "info", "the theme %s is saved in %s", name, run->config.path);
    else
        events_notice(run_events(run), "warning", "the theme lasts only for this run: %s", err.message);
}

static void on_suspend(struct run *run, const cJSON *op)
{
    (void)op;
    kill(0, SIGTSTP);
    AUTO_JSON cJSON *resumed = message_new("resumed");
    peer_send(run_client(run), resumed, VIEW(""));
}

static void on_quit(struct run *run, const cJSON *op)
{
    (void)op;
    if (run_is_headless(run))
        run_end(run, "interrupted", STATUS_LIMIT, NULL);
    else
        run_end(run, "done", STATUS_DONE, NULL);
}

static const struct op {
    const char *type;
    void (*act)(struct run *run, const cJSON *op);
} ops[] = {
    {"prompt", on_prompt},
    {"command", on_command},
    {"answer", on_answer},
    {"interrupt", on_interrupt},
    {"mode", on_mode},
    {"probe", on_probe},
    {"setup", on_setup},
    {"theme", on_theme},
    {"suspend", on_suspend},
    {"quit", on_quit},
    {"respond", dialogue_respond},
    {"undo", undo_serve},
    {"redo", undo_serve_redo},
    {"rewind", rewind_serve},
    {"models", models_serve},
    {"mcp", mcp_manage_serve},
    {"jobs", jobs_send_list},
    {"stop_job", jobs_stop_for_person},
    {"grants", grant_menu_send},
    {"revoke_grant", grant_menu_revoke},
    {"save_grant", grant_menu_save},
    {"resume", resume_serve},
    {"new", resume_serve_new},
    {"export", resume_serve_export},
    {"compact", turns_compact},
    {"remember", typing_remember},
    {"names", typing_send_names},
    {"edit", editor_serve},
};

static bool ops_on_message(void *context, struct message *message, struct error *err)
{
    struct run *run = context;
    if (message_is(message, "fail")) {
        message_get_error(message->json, err);
        run_fail(run, err);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        if (!message_is(message, ops[i].type))
            continue;
        if (!run->stop_reason)
            ops[i].act(run, message->json);
        return true;
    }
    return false;
}

static void ops_on_lost(void *context, const struct error *failure)
{
    struct run *run = context;
    peer_close(&run->client);
    run_fail(run, failure);
}

static void ops_on_ready(void *context)
{
    (void)context;
}

static void ops_on_drained(void *run)
{
    executions_resume(run);
    agents_resume_streams(run);
}

const struct peer_handlers ops_channel = {
    .serve = ops_on_message, .lost = ops_on_lost, .ready = ops_on_ready, .drained = ops_on_drained};
