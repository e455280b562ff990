/* The path of an action, with effects that only count how often they were performed. */
#include "support/check.h"

#include "core/decide/action.h"
#include "core/store/policy/parse.h"

#include <stdlib.h>

/* All that the path needs of a run. */
struct run {
    char *scratch;
    struct loop *loop;
    struct policy *policy;
    struct path_rules rules;
    struct grants grants;
    enum mode mode;
    struct audit *audit;
    struct events *events;
    struct actions *actions;
};

static void gather_facts(const struct run *run, struct facts *facts)
{
    *facts = (struct facts){.policy = run->policy, .rules = &run->rules, .grants = &run->grants, .mode = run->mode};
}

static struct approvers find_approvers(const struct run *run)
{
    return (struct approvers){.present = true};
}

struct attempt {
    struct action action;
    struct change changes[2];
    int performed;
    int finished;
    enum error_kind failure;
};

static void perform(struct action *action)
{
    assert_int_equal(permit_action_number(action->permit), action->number);
    ((struct attempt *)action->owner)->performed++;
    action_finish(action, NULL);
}

static void finished(struct action *action, const struct error *failure)
{
    struct attempt *attempt = action->owner;
    attempt->finished++;
    attempt->failure = failure ? failure->kind : ERROR_FAILED;
}

/* `second` may be NULL. */
static void propose(struct run *run, struct attempt *attempt, char *first, char *second)
{
    static const struct action_ops ops = {.perform = perform, .finished = finished};
    char *names[] = {first, second};
    *attempt = (struct attempt){.action = {.ops = &ops, .owner = attempt}};
    for (size_t i = 0; i < COUNT_OF(names) && names[i]; i++) {
        struct change *change = &attempt->changes[i];
        *change = (struct change){.place = {.relative = names[i], .name = names[i]}, .after.kind = NODE_FILE};
        action_add(&attempt->action, (struct effect){.kind = EFFECT_WRITE, .place = &change->place, .change = change});
    }
    action_submit(run->actions, &attempt->action);
}

static void answer(struct run *run, const struct attempt *attempt, const char *word)
{
    AUTO_JSON cJSON *op = message_new("answer");
    json_set_integer(op, "request", attempt->action.request);
    json_set_string(op, "hash", attempt->action.hash.hex);
    json_set_string(op, "answer", word);
    actions_answer(run->actions, &(struct approver){.client = "ui"}, op);
}

static int set_up(void **state)
{
    struct run *run = memory_new(1, sizeof *run);
    struct layer_source layer = {"user", "policy.json", "", VIEW("{\"paths\":{\"deny\":[\"secret\"]}}")};
    run->scratch = scratch_new();
    if (!loop_open(&run->loop, NULL))
        return 1;
    run->policy = policy_new();
    run->mode = MODE_REVIEW;
    run->events = events_new();
    run->actions =
        actions_new(&(struct actions_setup){run, run->loop, run->events, &run->grants, gather_facts, find_approvers});
    run->rules.policy = run->policy;
    *state = run;
    struct error err;
    bool ready = policy_add_layer(run->policy, &layer, &err) && audit_open(&run->audit, run->scratch, "run", &err);
    events_set_log(run->events, run->audit);
    return !ready;
}

static int tear_down(void **state)
{
    struct run *run = *state;
    if (run->audit)
        audit_close(run->audit);
    policy_free(run->policy);
    grants_free(&run->grants);
    actions_free(run->actions);
    events_free(run->events);
    loop_close(run->loop);
    scratch_remove(&run->scratch);
    free(run);
    return 0;
}

static void several_requests_wait_at_once_and_each_has_its_own_answer(void **state)
{
    struct run *run = *state;
    struct attempt first;
    struct attempt second;
    struct attempt third;
    propose(run, &first, "a", NULL);
    propose(run, &second, "b", NULL);
    propose(run, &third, "c", NULL);
    assert_int_equal(first.finished + second.finished + third.finished, 0);

    answer(run, &second, "once");
    answer(run, &second, "once");
    answer(run, &first, "reject");
    assert_int_equal(third.finished, 0);
    actions_stop_all(run->actions);

    assert_int_equal(second.performed, 1);
    assert_int_equal(first.performed + third.performed, 0);
    assert_int_equal(first.failure, ERROR_REJECTED);
    assert_int_equal(third.failure, ERROR_INTERRUPTED);
    assert_null(actions_first(run->actions));
}

static void one_denied_effect_refuses_the_whole_action(void **state)
{
    struct run *run = *state;
    struct attempt attempt;
    run->mode = MODE_AUTO;
    propose(run, &attempt, "a", "b");
    assert_int_equal(attempt.performed, 1);
    propose(run, &attempt, "a", "secret");
    assert_int_equal(attempt.performed, 0);
    assert_int_equal(attempt.failure, ERROR_DENIED);
}

static void a_grant_covers_its_file_and_no_other(void **state)
{
    struct run *run = *state;
    struct attempt attempt;
    propose(run, &attempt, "a", NULL);
    answer(run, &attempt, "grant");
    propose(run, &attempt, "a", NULL);
    assert_int_equal(attempt.performed, 1);
    propose(run, &attempt, "a", "ab");
    assert_int_equal(attempt.performed, 0);
    actions_stop_all(run->actions);
}

static void a_guarded_path_asks_in_auto_and_cannot_be_granted(void **state)
{
    struct run *run = *state;
    struct attempt attempt;
    run->mode = MODE_AUTO;
    propose(run, &attempt, "a", ".git/hooks/pre-commit");
    answer(run, &attempt, "grant");
    assert_int_equal(attempt.finished, 0);
    answer(run, &attempt, "once");
    assert_int_equal(attempt.performed, 1);
}

static void an_approval_does_not_beat_a_switch_to_plan(void **state)
{
    struct run *run = *state;
    struct attempt attempt;
    propose(run, &attempt, "a", NULL);
    run->mode = MODE_PLAN;
    answer(run, &attempt, "once");
    assert_int_equal(attempt.performed, 0);
    assert_int_equal(attempt.failure, ERROR_DENIED);
}

/* Submits an action that takes several slices to judge. Only its last effect is at `last`. */
static void propose_many(struct run *run, struct attempt *attempt, char *last)
{
    static const struct action_ops ops = {.perform = perform, .finished = finished};
    *attempt = (struct attempt){.action = {.ops = &ops, .owner = attempt}};
    attempt->changes[0] = (struct change){.place = {.relative = "a", .name = "a"}, .after.kind = NODE_FILE};
    attempt->changes[1] = (struct change){.place = {.relative = last, .name = last}, .after.kind = NODE_FILE};
    for (int i = 0; i <= 1000; i++) {
        struct change *change = &attempt->changes[i == 1000];
        action_add(&attempt->action, (struct effect){.kind = EFFECT_WRITE, .place = &change->place, .change = change});
    }
    action_submit(run->actions, &attempt->action);
    assert_int_equal(attempt->finished, 0);
    assert_null(attempt->action.permit);
}

static void settle(struct run *run, const struct attempt *attempt)
{
    while (attempt->action.deliberation)
        loop_turn(run->loop);
}

static void a_large_action_is_judged_in_slices_and_its_last_effect_counts(void **state)
{
    struct run *run = *state;
    struct attempt attempt;
    run->mode = MODE_AUTO;
    propose_many(run, &attempt, "b");
    settle(run, &attempt);
    assert_int_equal(attempt.performed, 1);
    propose_many(run, &attempt, "secret");
    settle(run, &attempt);
    assert_int_equal(attempt.performed, 0);
    assert_int_equal(attempt.failure, ERROR_DENIED);
}

static void a_grant_revoked_between_slices_covers_none_of_the_action(void **state)
{
    struct run *run = *state;
    struct attempt attempt;
    grants_add(&run->grants, GRANT_FILE, VIEW("a"));
    grants_add(&run->grants, GRANT_FILE, VIEW("b"));
    propose_many(run, &attempt, "b");
    for (int slice = 0; slice < 3; slice++)
        loop_turn(run->loop);
    grants_remove(&run->grants, &run->grants.items[0]);
    settle(run, &attempt);
    assert_int_equal(attempt.performed, 0);
    answer(run, &attempt, "once");
    settle(run, &attempt);
    assert_int_equal(attempt.performed, 1);
}

static void an_interrupt_ends_an_action_that_is_being_judged(void **state)
{
    struct run *run = *state;
    struct attempt attempt;
    run->mode = MODE_AUTO;
    propose_many(run, &attempt, "b");
    actions_interrupt(run->actions, 1);
    assert_int_equal(attempt.failure, ERROR_INTERRUPTED);
    assert_int_equal(attempt.performed, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(several_requests_wait_at_once_and_each_has_its_own_answer, set_up, tear_down),
        cmocka_unit_test_setup_teardown(one_denied_effect_refuses_the_whole_action, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_grant_covers_its_file_and_no_other, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_guarded_path_asks_in_auto_and_cannot_be_granted, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_approval_does_not_beat_a_switch_to_plan, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_large_action_is_judged_in_slices_and_its_last_effect_counts, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_grant_revoked_between_slices_covers_none_of_the_action, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_interrupt_ends_an_action_that_is_being_judged, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
