#include "core/gate/changes/restore.h"

#include "core/gate/changes/landing.h"
#include "core/gate/changes/rewind.h"
#include "core/gate/changes/undo_steps.h"
#include "core/gate/draft.h"
#include "core/gate/turns.h"

#include <inttypes.h>

static void restore_start(struct run *run, const cJSON *op, int64_t first_step);

static void restore_fail(struct run *run, const struct error *failure)
{
    if (run_is_headless(run))
        run_fail(run, failure);
    else
        events_error(run_events(run), 0, failure);
}

static void restore_on_done(struct landing *landing, const struct error *failure)
{
    struct run *run = landing->action.run;
    AUTO_JSON cJSON *order = landing->context;
    const cJSON *op = json_get(order, "op");
    draft_parts(run_parts(run)->draft)->restoring = false;
    if (failure) {
        restore_fail(run, failure);
    } else if (landing->again) {
        restore_start(run, op, json_integer(order, "first_step", 0));
    } else if (run_is_headless(run)) {
        run_set_output(run, buf_string(&landing->words));
        run_end(run, "done", STATUS_DONE, NULL);
    } else if (json_integer(order, "first_step", 0) && json_true(op, "conversation")) {
        rewind_conversation(agents_find(run, op), json_integer(op, "turn", 0));
    }
    turns_release(run);
}

/* `first_step` is 0 unless it is a rewind. The worker chooses the records, by the op, the steps and what is known of
 * the conversation. */
static void restore_start(struct run *run, const cJSON *op, int64_t first_step)
{
    struct draft_parts *parts = draft_parts(run_parts(run)->draft);
    struct agent *agent = agents_find(run, op);
    struct error err;
    if (!undo_check_idle(run, &err)) {
        restore_fail(run, &err);
        return;
    }
    cJSON *order = message_new("restore");
    json_set(order, "op", json_copy(op));
    json_set_integer(order, "first_step", first_step);
    json_set(order, "steps", json_copy(parts->steps));
    if (agent) {
        json_set(order, "past", json_copy(agent_turn(agent)->past));
        json_set_integer(order, "turn_step", agent_turn(agent)->step);
    }
    const struct landing landing = {.kind = LANDING_RESTORE,
                                    .action.origin = {.who = BY_PERSON, .step = undo_start_step(run, "")},
                                    .done = restore_on_done,
                                    .context = order};
    parts->restoring = true;
    turns_hold(run);
    landing_start(run, &landing, json_copy(order), VIEW(""));
}

void undo_serve(struct run *run, const cJSON *op)
{
    restore_start(run, op, 0);
}

void rewind_serve(struct run *run, const cJSON *op)
{
    struct agent *agent = agents_find(run, op);
    const cJSON *turn = agent ? agent_turn(agent)->turns->child : NULL;
    int64_t number = json_integer(op, "turn", 0);
    struct error err;
    while (turn && json_integer(turn, "turn", 0) != number)
        turn = turn->next;
    error_format(&err, ERROR_NOT_FOUND, "this conversation has no turn %" PRId64, number);
    if (!undo_check_idle(run, &err) || !agent || (json_get(op, "turn") && !turn)) {
        events_error(run_events(run), 0, &err);
    } else if (!turn) {
        AUTO_JSON cJSON *list = message_new("turn_list");
        json_set(list, "turns", json_copy(agent_turn(agent)->turns));
        peer_send(run_client(run), list, VIEW(""));
    } else if (json_true(op, "code")) {
        restore_start(run, op, json_integer(turn, "step", 0));
    } else if (json_true(op, "conversation")) {
        json_set_bool(agent_turn(agent)->past, "rewound", true);
        rewind_conversation(agent, number);
    }
}
