#include "core/gate/ops.h"

#include "core/gate/approvals.h"
#include "core/gate/commands/commands.h"
#include "core/gate/commands/execution.h"
#include "core/gate/commands/jobs.h"
#include "core/gate/context/dialogue.h"
#include "core/gate/context/input.h"
#include "core/gate/events.h"
#include "core/gate/mcp/manage.h"
#include "core/gate/model/model.h"
#include "core/gate/person/grant_menu.h"
#include "core/gate/person/typing.h"
#include "core/gate/posture/boundaries.h"
#include "core/gate/settings.h"
#include "core/gate/turns.h"
#include "core/gate/undo/undo_restore.h"
#include "core/gate/undo/undo_rewind.h"

#include <signal.h>

enum { MAX_QUEUED = 100 };

static void on_prompt(struct gate *gate, const cJSON *op)
{
    struct error err;
    const char *text = json_text(op, "text");
    if (!gate->endpoint.model)
        error_format(&err, ERROR_USAGE, "no model is configured; start with --provider or --base-url, and --model");
    else if (view_trim(view_of(text)).len == 0)
        error_format(&err, ERROR_USAGE, "the prompt is empty");
    else if (gate->turn.queue.count >= MAX_QUEUED)
        error_format(&err, ERROR_LIMIT, "%d messages are queued already, so this one was not sent", MAX_QUEUED);
    else {
        input_keep(gate, op);
        turns_queue(gate, text);
        return;
    }
    if (gate_is_headless(gate))
        gate_fail(gate, &err);
    else
        events_error(gate, 0, &err);
}

static void on_command(struct gate *gate, const cJSON *op)
{
    commands_serve_person(gate, json_text(op, "command"));
}

static void on_answer(struct gate *gate, const cJSON *op)
{
    approvals_answer(gate, &(struct approver){.client = "ui"}, op);
}

static void on_interrupt(struct gate *gate, const cJSON *op)
{
    (void)op;
    turns_interrupt(gate, "interrupted");
}

static void on_mode(struct gate *gate, const cJSON *op)
{
    settings_switch_mode(gate, json_text(op, "mode"));
}

static void on_probe(struct gate *gate, const cJSON *op)
{
    (void)op;
    boundaries_probe(gate);
}

static void on_setup(struct gate *gate, const cJSON *op)
{
    gate->outcome.wants_demo = json_true(op, "demo");
    if (gate->outcome.wants_demo)
        gate_end(gate, "done", STATUS_DONE, NULL);
    else
        models_serve_setup(gate, op);
}

static void on_theme(struct gate *gate, const cJSON *op)
{
    struct error err;
    const char *name = json_text(op, "name");
    peer_send(&gate->ui, op, VIEW(""));
    if (config_save_theme(&gate->config, name, &err))
        events_notice(gate, "info", "the theme %s is saved in %s", name, gate->config.path);
    else
        events_notice(gate, "warning", "the theme lasts only for this run: %s", err.message);
}

static void on_suspend(struct gate *gate, const cJSON *op)
{
    (void)op;
    kill(0, SIGTSTP);
    AUTO_JSON cJSON *resumed = message_new("resumed");
    peer_send(&gate->ui, resumed, VIEW(""));
}

static void on_quit(struct gate *gate, const cJSON *op)
{
    (void)op;
    if (gate_is_headless(gate))
        gate_end(gate, "interrupted", STATUS_LIMIT, NULL);
    else
        gate_end(gate, "done", STATUS_DONE, NULL);
}

static const struct op {
    const char *type;
    void (*act)(struct gate *gate, const cJSON *op);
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
    {"jobs", jobs_send_menu},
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

static bool on_op(struct gate *gate, struct message *message, struct error *err)
{
    (void)err;
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        if (!message_is(message, ops[i].type))
            continue;
        if (!gate->stop_reason)
            ops[i].act(gate, message->json);
        return true;
    }
    return false;
}

static void on_drained(struct gate *gate)
{
    executions_resume(gate);
    model_pass_on(gate);
}

const struct peer_ops ops_channel = {.name = "ui", .serve = on_op, .drained = on_drained};
