/* What is said of direct attempts. They are handed in as text, so nothing is dialled. */
#include "support/check.h"

#include "core/gate/network/proxy.h"
#include "core/gate/network/sent_tally.h"
#include "core/gate/run_state.h"
#include "core/gate/startup.h"
#include "core/os/file.h"

/* Gives the note and the audit log of a command that tries 100 addresses, each twice. */
static void attempt_many(struct buf *note, struct buf *log, struct view policy)
{
    AUTO_SCRATCH char *scratch = scratch_new();
    struct options options = {0};
    struct run *run = startup_new(&options, NULL);
    run->policy = policy_new();
    struct layer_source layer = {"user", "policy.json", "", policy};
    struct error err;
    assert_ok(policy_add_layer(run->policy, &layer, &err), &err);
    assert_ok(audit_open(&run->audit, scratch, "run", &err), &err);
    events_set_log(run->events, run->audit);

    struct action command = {.run = run, .number = 7};
    struct proxy *proxy = proxy_open(&(struct proxy_setup){.parent = &command, .boundary = "shell_network"});
    for (int i = 0; i < 200; i++)
        proxy_attempted(proxy, "192.0.2.1", (uint16_t)(1000 + i / 2));
    proxy_close(proxy, note);

    startup_close(run);
    AUTO_FREE char *path = string_format("%s/run.jsonl", scratch);
    assert_ok(file_read(log, path, MIB(1), &err), &err);
}

static void direct_attempts_are_logged_once_each_up_to_a_cap(void **state)
{
    (void)state;
    AUTO_BUF struct buf note = {0};
    AUTO_BUF struct buf log = {0};
    attempt_many(&note, &log, VIEW("{\"network\":\"on\"}"));
    assert_int_equal(view_count_byte(buf_view(&log), '\n'), 17);
    assert_contains(buf_string(&log), "direct connections to further addresses");
    assert_contains(buf_string(&log), "\"direct\":true");
    assert_contains(buf_string(&log), "\"port\":1015");
    assert_contains(buf_string(&note), "192.0.2.1:1000 was blocked: the only way out is the proxy");
}

static void without_a_network_the_note_names_the_policy(void **state)
{
    (void)state;
    AUTO_BUF struct buf note = {0};
    AUTO_BUF struct buf log = {0};
    attempt_many(&note, &log, VIEW("{\"network\":\"endpoint-only\"}"));
    assert_contains(buf_string(&note), "the user policy gives commands no network");
}

static void what_was_sent_is_summed_by_host_in_a_bounded_list(void **state)
{
    (void)state;
    AUTO_BUF struct buf words = {0};
    struct sent_tally tally = {0};
    sent_tally_add(&tally, &(struct host){.name = "silent.example", .port = 443}, 0);
    sent_tally_write(&words, &tally);
    assert_int_equal(words.len, 0);

    for (uint16_t port = 1; port <= 20; port++)
        sent_tally_add(&tally, &(struct host){.name = "a.example", .port = port}, 1);
    sent_tally_add(&tally, &(struct host){.name = "a.example", .port = 2}, 99);
    sent_tally_write(&words, &tally);
    assert_true(string_starts(buf_string(&words), "a.example:1 (1 byte), a.example:2 (100 bytes), a.example:3 "));
    assert_true(view_ends(buf_view(&words), "a.example:8 (1 byte), other hosts (12 bytes)"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(direct_attempts_are_logged_once_each_up_to_a_cap),
        cmocka_unit_test(without_a_network_the_note_names_the_policy),
        cmocka_unit_test(what_was_sent_is_summed_by_host_in_a_bounded_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
