/* The path of an action, with effects that only count how often they were performed. */
#include "support/check.h"

#include "core/gate/approvals.h"

#include <stdlib.h>

struct bench {
    char *scratch;
    struct options options;
    struct gate gate;
};

struct attempt {
    struct action action;
    struct change changes[2];
    int performed;
    int finished;
    enum error_kind failure;
};

static void perform(struct action *action)
{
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
static void propose(struct gate *gate, struct attempt *attempt, char *first, char *second)
{
    static const struct action_ops ops = {.perform = perform, .finished = finished};
    char *names[] = {first, second};
    *attempt = (struct attempt){.action = {.ops = &ops, .owner = attempt}};
    for (size_t i = 0; i < COUNT_OF(names) && names[i]; i++) {
        struct change *change = &attempt->changes[i];
        *change = (struct change){.place = {.relative = names[i], .name = names[i]}, .after.kind = NODE_FILE};
        action_add(&attempt->action, (struct effect){.kind = EFFECT_WRITE, .place = &change->place, .change = change});
    }
    action_submit(gate, &attempt->action);
}

static void answer(struct gate *gate, const struct attempt *attempt, const char *word)
{
    AUTO_JSON cJSON *op = message_new("answer");
    json_set_integer(op, "request", attempt->action.request);
    json_set_string(op, "hash", attempt->action.hash.hex);
    json_set_string(op, "answer", word);
    approvals_answer(gate, &(struct approver){.client = "ui"}, op);
}

static int set_up(void **state)
{
    struct bench *bench = memory_new(1, sizeof *bench);
    struct layer_source layer = {"user", "policy.json", "", VIEW("{\"paths\":{\"deny\":[\"secret\"]}}")};
    bench->scratch = scratch_new();
    bench->gate = (struct gate){.options = &bench->options, .policy = policy_new(), .mode = MODE_REVIEW};
    bench->gate.rules.policy = bench->gate.policy;
    *state = bench;
    struct error err;
    return !policy_add_layer(bench->gate.policy, &layer, &err) ||
           !audit_open(&bench->gate.audit, bench->scratch, "run", &err);
}

static int tear_down(void **state)
{
    struct bench *bench = *state;
    if (bench->gate.audit)
        audit_close(bench->gate.audit);
    policy_free(bench->gate.policy);
    grants_free(&bench->gate.grants);
    scratch_remove(&bench->scratch);
    free(bench);
    return 0;
}

static void several_requests_wait_at_once_and_each_has_its_own_answer(void **state)
{
    struct gate *gate = &((struct bench *)*state)->gate;
    struct attempt first;
    struct attempt second;
    struct attempt third;
    propose(gate, &first, "a", NULL);
    propose(gate, &second, "b", NULL);
    propose(gate, &third, "c", NULL);
    assert_int_equal(first.finished + second.finished + third.finished, 0);

    answer(gate, &second, "once");
    answer(gate, &second, "once");
    answer(gate, &first, "reject");
    assert_int_equal(third.finished, 0);
    actions_stop(gate);

    assert_int_equal(second.performed, 1);
    assert_int_equal(first.performed + third.performed, 0);
    assert_int_equal(first.failure, ERROR_REJECTED);
    assert_int_equal(third.failure, ERROR_INTERRUPTED);
    assert_null(gate->actions);
}

static void one_denied_effect_refuses_the_whole_action(void **state)
{
    struct gate *gate = &((struct bench *)*state)->gate;
    struct attempt attempt;
    gate->mode = MODE_AUTO;
    propose(gate, &attempt, "a", "b");
    assert_int_equal(attempt.performed, 1);
    propose(gate, &attempt, "a", "secret");
    assert_int_equal(attempt.performed, 0);
    assert_int_equal(attempt.failure, ERROR_DENIED);
}

static void a_grant_covers_its_file_and_no_other(void **state)
{
    struct gate *gate = &((struct bench *)*state)->gate;
    struct attempt attempt;
    propose(gate, &attempt, "a", NULL);
    answer(gate, &attempt, "grant");
    propose(gate, &attempt, "a", NULL);
    assert_int_equal(attempt.performed, 1);
    propose(gate, &attempt, "a", "ab");
    assert_int_equal(attempt.performed, 0);
    actions_stop(gate);
}

static void a_guarded_path_asks_in_auto_and_cannot_be_granted(void **state)
{
    struct gate *gate = &((struct bench *)*state)->gate;
    struct attempt attempt;
    gate->mode = MODE_AUTO;
    propose(gate, &attempt, "a", ".git/hooks/pre-commit");
    answer(gate, &attempt, "grant");
    assert_int_equal(attempt.finished, 0);
    answer(gate, &attempt, "once");
    assert_int_equal(attempt.performed, 1);
}

static void an_approval_does_not_beat_a_switch_to_plan(void **state)
{
    struct gate *gate = &((struct bench *)*state)->gate;
    struct attempt attempt;
    propose(gate, &attempt, "a", NULL);
    gate->mode = MODE_PLAN;
    answer(gate, &attempt, "once");
    assert_int_equal(attempt.performed, 0);
    assert_int_equal(attempt.failure, ERROR_DENIED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(several_requests_wait_at_once_and_each_has_its_own_answer, set_up, tear_down),
        cmocka_unit_test_setup_teardown(one_denied_effect_refuses_the_whole_action, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_grant_covers_its_file_and_no_other, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_guarded_path_asks_in_auto_and_cannot_be_granted, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_approval_does_not_beat_a_switch_to_plan, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
