#include "core/gate/changes/restore.h"

#include "core/gate/changes/landing.h"
#include "core/gate/changes/rewind.h"
#include "core/gate/changes/undo_steps.h"
#include "core/gate/turns.h"

#include <inttypes.h>

static void restore_start(struct run *run, cJSON *order);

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
    undo_steps_of(run)->restoring = false;
    if (failure) {
        restore_fail(run, failure);
    } else if (landing->again) {
        restore_start(run, json_copy(order));
    } else if (run_is_headless(run)) {
        run_set_output(run, buf_string(&landing->words));
        run_end(run, "done", STATUS_DONE, NULL);
    } else if (json_true(order, "conversation")) {
        rewind_conversation(agents_find(run, order), json_integer(order, "first_step", 0), false);
    }
    turns_release(run);
}

/* Takes `order`, and adds what says which records are the conversation's. */
static void restore_start(struct run *run, cJSON *order)
{
    static const char *const members[] = {"spans", "earlier_steps", NULL};
    struct agent *agent = agents_find(run, order);
    struct error err;
    if (!undo_check_idle(run, &err)) {
        json_free_variable(&order);
        restore_fail(run, &err);
        return;
    }
    if (agent)
        json_copy_members(order, agent_turn(agent)->past, members);
    const struct landing landing = {.kind = LANDING_RESTORE,
                                    .action.origin = {.who = BY_PERSON, .step = undo_start_step(run, "")},
                                    .done = restore_on_done,
                                    .context = order};
    undo_steps_of(run)->restoring = true;
    turns_hold(run);
    landing_start(run, &landing, json_copy(order), VIEW(""));
}

void undo_serve(struct run *run, const cJSON *op)
{
    static const char *const members[] = {"agent", "argument", NULL};
    cJSON *order = message_new("restore");
    json_copy_members(order, op, members);
    json_set_bool(order, "redo", json_is(op, "type", "redo"));
    restore_start(run, order);
}

/* The worker checks that the undo log still has the first change since `turn`, of this run and of an earlier one. */
static void restore_since(struct run *run, const cJSON *op, const cJSON *turn)
{
    static const char *const members[] = {"agent", "conversation", NULL};
    cJSON *order = message_new("restore");
    int64_t first_step = json_integer(turn, "step", 0);
    json_copy_members(order, op, members);
    json_set_integer(order, "first_step", first_step);
    json_set_string(order, "began", json_string(turn, "began"));
    while (turn && !*json_text(turn, "changed"))
        turn = turn->next;
    json_set_string(order, "changed", json_string(turn, "changed"));
    for (int64_t step = (int64_t)undo_steps_of(run)->step_count; step >= first_step; step--)
        if (json_true(undo_steps_find(run, step), "undoable"))
            json_set_integer(order, "needed_step", step);
    restore_start(run, order);
}

static void restore_send_turns(struct run *run, const cJSON *turns)
{
    AUTO_JSON cJSON *message = message_new("turn_list");
    cJSON *list = json_set(message, "turns", json_new_array());
    for (const cJSON *turn = turns; turn; turn = turn->next) {
        cJSON *entry = json_new_object();
        json_set_integer(entry, "turn", json_integer(turn, "turn", 0));
        json_set_string(entry, "label", json_text(undo_steps_find(run, json_integer(turn, "step", 0)), "label"));
        cJSON_InsertItemInArray(list, 0, entry);
    }
    peer_send(run_client(run), message, VIEW(""));
}

void rewind_serve(struct run *run, const cJSON *op)
{
    struct agent *agent = agents_find(run, op);
    const cJSON *turns = agent ? rewind_turns(agent)->child : NULL;
    const cJSON *turn = turns;
    int64_t number = json_integer(op, "turn", 0);
    bool chosen = json_get(op, "turn") != NULL;
    struct error err;
    while (turn && json_integer(turn, "turn", 0) != number)
        turn = turn->next;
    error_format(&err, ERROR_NOT_FOUND, "this conversation has no turn %" PRId64, number);
    if (!undo_check_idle(run, &err) || (chosen && !turn))
        events_error(run_events(run), 0, &err);
    else if (!chosen)
        restore_send_turns(run, turns);
    else if (json_true(op, "code"))
        restore_since(run, op, turn);
    else if (json_true(op, "conversation"))
        rewind_conversation(agent, json_integer(turn, "step", 0), true);
}
