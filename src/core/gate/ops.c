#include "core/gate/ops.h"

#include "core/gate/changes/restore.h"
#include "core/gate/changes/review.h"
#include "core/gate/commands/commands.h"
#include "core/gate/commands/execution.h"
#include "core/gate/commands/jobs.h"
#include "core/gate/context/dialogue.h"
#include "core/gate/files/reads.h"
#include "core/gate/mcp/manage.h"
#include "core/gate/model/models.h"
#include "core/gate/person/conversation.h"
#include "core/gate/person/editor.h"
#include "core/gate/person/grant_list.h"
#include "core/gate/person/records.h"
#include "core/gate/posture/boundaries.h"
#include "core/gate/posture/inquiry.h"
#include "core/gate/settings.h"
#include "core/gate/store.h"
#include "core/gate/turns.h"

#include <signal.h>

enum { MAX_QUEUED = 100 };

static void ops_on_prompt(struct run *run, const cJSON *op)
{
    struct error err;
    const char *text = json_text(op, "text");
    struct agent *agent = agents_find(run, op);
    if (!run_endpoint(run)->model || !agent)
        error_format(&err, ERROR_USAGE, "no model is configured; start with --provider or --base-url, and --model");
    else if (view_trim(view_of(text)).len == 0)
        error_format(&err, ERROR_USAGE, "the prompt is empty");
    else if (agent_turn(agent)->queue.count >= MAX_QUEUED)
        error_format(&err, ERROR_LIMIT, "%d messages are queued already, so this one was not sent", MAX_QUEUED);
    else {
        if (json_string(op, "warning"))
            events_notice(run_events(run), "warning", "%s", json_text(op, "warning"));
        secrets_mask(&agent_turn(agent)->input, run_secrets(run), view_of(json_text(op, "input")));
        turns_queue(agent, text);
        return;
    }
    if (run_is_headless(run))
        run_fail(run, &err);
    else
        events_error(run_events(run), 0, &err);
}

static void ops_on_command(struct run *run, const cJSON *op)
{
    commands_serve_person(run, json_text(op, "command"));
}

static void ops_on_interrupt(struct run *run, const cJSON *op)
{
    struct agent *agent = agents_find(run, op);
    if (agent)
        turns_interrupt(agent, "interrupted");
    else
        actions_interrupt(run_actions(run), 0);
}

static void ops_on_mode(struct run *run, const cJSON *op)
{
    settings_switch_mode(run, json_text(op, "mode"));
}

static void ops_on_setup(struct run *run, const cJSON *op)
{
    run_outcome(run)->wants_demo = json_true(op, "demo");
    if (run_outcome(run)->wants_demo)
        run_end(run, "done", STATUS_DONE, NULL);
    else
        models_serve(run, op);
}

static void ops_on_theme(struct run *run, const cJSON *op)
{
    peer_send(run_client(run), op, VIEW(""));
    store_ask(run, json_copy(op), VIEW(""), records_report, run);
}

static void ops_on_export(struct run *run, const cJSON *op)
{
    if (agents_find(run, op))
        records_tell(run, records_query(agents_find(run, op), "export"), VIEW(""));
}

static void ops_on_remember(struct run *run, const cJSON *op)
{
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(run), view_of(json_text(op, "text")));
    records_tell(run, message_new("remember"), buf_view(&masked));
}

static void ops_on_suspend(struct run *run, const cJSON *op)
{
    (void)op;
    kill(0, SIGTSTP);
    AUTO_JSON cJSON *resumed = message_new("resumed");
    peer_send(run_client(run), resumed, VIEW(""));
}

static void ops_on_quit(struct run *run, const cJSON *op)
{
    (void)op;
    if (run_is_headless(run))
        run_end(run, "interrupted", STATUS_LIMIT, NULL);
    else
        run_end(run, "done", STATUS_DONE, NULL);
}

static const struct client_op ops[] = {
    {"prompt", .act = ops_on_prompt, .changes = true},
    {"command", .act = ops_on_command, .changes = true},
    {"answer", .serve = client_answer, .urgent = true},
    {"interrupt", .act = ops_on_interrupt},
    {"mode", .act = ops_on_mode, .changes = true},
    {"probe", .act = boundaries_serve},
    {"probe_workers", .act = inquiry_probe_workers},
    {"setup", .act = ops_on_setup},
    {"theme", .act = ops_on_theme},
    {"suspend", .act = ops_on_suspend, .urgent = true},
    {"quit", .act = ops_on_quit, .urgent = true},
    {"respond", .act = dialogue_respond},
    {"undo", .act = undo_serve, .changes = true},
    {"redo", .act = undo_serve, .changes = true},
    {"rewind", .act = rewind_serve, .changes = true},
    {"land", .act = review_serve, .changes = true},
    {"drop", .act = review_serve, .changes = true},
    {"resolve", .act = review_serve, .changes = true},
    {"draft_write", .act = review_serve, .changes = true},
    {"drafts", .act = review_serve_query},
    {"draft_text", .act = review_serve_query},
    {"draft_patch", .act = review_serve_query},
    {"models", .act = models_serve},
    {"mcp", .act = mcp_manage_serve},
    {"jobs", .act = jobs_send_list},
    {"stop_job", .act = jobs_stop_for_person},
    {"grants", .act = grant_list_send},
    {"revoke_grant", .act = grant_list_change},
    {"save_grant", .act = grant_list_change},
    {"resume", .act = conversation_serve, .changes = true},
    {"new", .act = conversation_serve, .changes = true},
    {"export", .act = ops_on_export},
    {"compact", .act = turns_compact, .changes = true},
    {"remember", .act = ops_on_remember},
    {"names", .act = reads_send_names},
    {"edit", .act = editor_serve, .urgent = true},
    {0},
};

static void ops_show_event(struct client *client, const cJSON *event, struct view body)
{
    if (event_of(event)->kind != EVENT_HISTORY)
        peer_send(client_peer(client), event, body);
}

static void ops_on_drained(struct run *run)
{
    executions_resume(run);
    conversations_continue(run);
    agents_resume_streams(run);
}

const struct client_role ops_person = {.name = "ui",
                                       .confined = true,
                                       .ops = ops,
                                       .route = ROUTE_CLIENTS,
                                       .hear = ops_show_event,
                                       .make_way = review_withdraw,
                                       .drained = ops_on_drained};
