/* What is said of direct attempts. They are handed in as text, so nothing is dialled. */
#include "support/check.h"

#include "core/os/file.h"
#include "net/worker/proxy.h"
#include "net/worker/sent_tally.h"

#include <unistd.h>

static void add_message(struct buf *out, cJSON *message)
{
    json_set_integer(message, "order", 1);
    message_encode(out, message, VIEW(""));
    json_free_variable(&message);
}

/* Gives the note and the records of a command that tries 100 addresses, each twice. Takes `order`. */
static void attempt_many(struct buf *note, struct buf *log, cJSON *order)
{
    static const struct service_entry entries[] = {{"proxy", proxy_serve, false}, {0}};
    AUTO_BUF struct buf bytes = {0};
    add_message(&bytes, order);
    for (int i = 0; i < 200; i++) {
        cJSON *attempt = message_new("attempted");
        json_set_string(attempt, "host", "192.0.2.1");
        json_set_integer(attempt, "port", 1000 + i / 2);
        add_message(&bytes, attempt);
    }
    add_message(&bytes, message_new("cancel"));

    struct net net = {0};
    struct error err;
    int ends[2];
    assert_ok(loop_open(&net.loop, &err) && fd_socket_pair(ends, &err), &err);
    assert_ok(fd_write_all(ends[0], buf_view(&bytes), "the channel", &err), &err);
    net.service = service_open(net.loop, ends[1], &(struct service_setup){.entries = entries, .context = &net}, NULL);
    while (!net.linger)
        loop_turn(net.loop);
    watch_cancel(&net.linger);
    service_close(net.service);
    loop_close(net.loop);

    struct inbox inbox = {0};
    assert_ok(fd_read_all(&inbox.bytes, ends[0], MIB(1), "the channel", &err), &err);
    for (AUTO_MESSAGE struct message report = {0}; inbox_next(&inbox, &report, &err) && report.json;) {
        if (message_is(&report, "note"))
            buf_append(note, buf_view(&report.body));
        if (message_is(&report, "blocked")) {
            json_write(log, report.json);
            buf_append_string(log, "\n");
        }
    }
    buf_free(&inbox.bytes);
    close(ends[0]);
}

static void direct_attempts_are_logged_once_each_up_to_a_cap(void **state)
{
    (void)state;
    AUTO_BUF struct buf note = {0};
    AUTO_BUF struct buf log = {0};
    attempt_many(&note, &log, message_new("proxy"));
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
    cJSON *order = message_new("proxy");
    json_set_string(order, "layer", "user");
    json_set_string(order, "rule", "network: endpoint-only");
    attempt_many(&note, &log, order);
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
