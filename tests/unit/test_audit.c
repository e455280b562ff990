#include "core/decide/audit/audit.h"
#include "core/os/file.h"
#include "support/check.h"
#include "ui/evidence/chain.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define TURN_END "{\"type\":\"turn_end\",\"turn\":1,\"stop_reason\":\"done\"}"

struct scene {
    char *folder;
    char *path;
    struct audit *audit;
    struct buf log;
    struct error err;
};

static int set_up(void **state)
{
    struct scene *scene = *state = memory_new(1, sizeof *scene);
    scene->folder = scratch_new();
    scene->path = string_format("%s/run.jsonl", scene->folder);
    return !audit_open(&scene->audit, scene->folder, "run", &scene->err);
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    audit_close(scene->audit);
    scratch_remove(&scene->folder);
    buf_free(&scene->log);
    free(scene->path);
    free(scene);
    return 0;
}

static bool record(struct scene *scene, const char *text)
{
    AUTO_JSON cJSON *event = NULL;
    return json_parse(&event, view_of(text), &scene->err) && audit_record(scene->audit, event, VIEW(""), &scene->err);
}

static const char *read_log(struct scene *scene)
{
    buf_truncate(&scene->log, 0);
    assert_ok(file_read(&scene->log, scene->path, MIB(1), &scene->err), &scene->err);
    return buf_string(&scene->log);
}

static bool verify(struct scene *scene, struct view bytes, struct digest *head)
{
    AUTO_FREE char *path = string_format("%s/copy", scene->folder);
    AUTO_CHAIN struct chain chain = {0};
    scratch_write(scene->folder, "copy", bytes);
    bool intact = chain_add_file(&chain, path, &scene->err);
    *head = chain.head;
    return intact;
}

static void only_declared_fields_reach_the_log(void **state)
{
    struct scene *scene = *state;
    assert_true(record(scene, "{\"type\":\"decision\",\"extra\":\"CANARY\",\"rule\":{\"a\":\"CANARY\"},\"effects\":["
                              "{\"kind\":\"execute\",\"command\":\"CANARY\"},"
                              "{\"kind\":\"read\",\"path\":\"a.c\",\"content\":\"CANARY\"}]}"));
    assert_true(
        record(scene, "{\"type\":\"usage\",\"ts\":\"CANARY\",\"input_tokens\":\"CANARY\",\"output_tokens\":7}"));
    assert_true(record(scene, "{\"type\":\"assistant_text\",\"text\":\"CANARY\"}"));
    AUTO_FREE char *long_name = string_format("{\"type\":\"tool_call\",\"tool\":\"%5000s\"}", "CANARY");
    assert_true(record(scene, long_name));
    assert_false(record(scene, "{\"type\":\"unheard_of\"}"));
    const char *log = read_log(scene);
    assert_null(strstr(log, "CANARY"));
    assert_contains(log, "{\"kind\":\"execute\",\"command\":{\"bytes\":6,\"digest\":\"");
    assert_contains(log, "{\"kind\":\"read\",\"path\":\"a.c\"}]");
    assert_contains(log, "\"output_tokens\":7");
    assert_int_equal(view_count_byte(view_of(log), '\n'), 3);
}

static void a_digest_needs_the_salt_that_is_kept_apart(void **state)
{
    struct scene *scene = *state;
    assert_true(record(scene, "{\"type\":\"turn_start\",\"text\":\"yes\"}"));
    assert_ok(audit_save_salt(scene->audit, scene->folder, &scene->err), &scene->err);
    AUTO_FREE char *path = string_format("%s/run", scene->folder);
    AUTO_BUF struct buf bytes = {0};
    AUTO_JSON cJSON *saved = NULL;
    assert_true(file_read(&bytes, path, KIB(1), NULL) && json_parse(&saved, buf_view(&bytes), NULL));
    AUTO_FREE char *salted = string_format("%syes", json_text(saved, "salt"));
    struct digest with = digest_of(view_of(salted));
    struct digest without = digest_of(VIEW("yes"));
    assert_contains(read_log(scene), with.hex);
    assert_null(strstr(read_log(scene), without.hex));
    assert_null(strstr(read_log(scene), json_text(saved, "salt")));
}

static void a_full_disk_leaves_no_torn_line(void **state)
{
    struct scene *scene = *state;
    struct rlimit usual;
    struct digest head;
    assert_true(record(scene, TURN_END));
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    struct rlimit small = {strlen(read_log(scene)) + 20, usual.rlim_max};
    (void)signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    bool recorded = record(scene, TURN_END);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(recorded);
    assert_contains(scene->err.message, scene->path);
    assert_true(record(scene, TURN_END) && audit_sync(scene->audit, &scene->err));
    assert_ok(verify(scene, view_of(read_log(scene)), &head), &scene->err);
    assert_string_equal(head.hex, audit_head(scene->audit)->hex);
}

static void a_removed_log_takes_no_record(void **state)
{
    struct scene *scene = *state;
    assert_true(record(scene, TURN_END));
    assert_int_equal(unlink(scene->path), 0);
    assert_false(record(scene, TURN_END));
    assert_contains(scene->err.message, "removed or changed");
}

/* Only the last line can change without breaking the chain, and then the head does. */
static void no_changed_byte_goes_unnoticed(void **state)
{
    struct scene *scene = *state;
    for (int i = 0; i < 3; i++)
        assert_true(record(scene, TURN_END));
    read_log(scene);
    uint64_t seed = 8;
    for (size_t at = 0; at < scene->log.len; at++) {
        size_t line = view_count_byte(view_slice(buf_view(&scene->log), 0, at), '\n') + 1;
        char was = scene->log.data[at];
        struct digest head;
        scene->log.data[at] = (char)(was ^ (1 << seeded_below(&seed, 8)));
        if (verify(scene, buf_view(&scene->log), &head)) {
            assert_int_equal(line, 3);
            assert_string_not_equal(head.hex, audit_head(scene->audit)->hex);
        } else {
            assert_int_equal(scene->err.kind, ERROR_CHECK);
            assert_in_range(strtoul(scene->err.message + strlen("line "), NULL, 10), line, line + 1);
        }
        scene->log.data[at] = was;
    }
}

static void lines_longer_than_a_read_verify(void **state)
{
    struct scene *scene = *state;
    AUTO_BUF struct buf event = {0};
    struct digest head;
    buf_append_string(&event, "{\"type\":\"decision\",\"effects\":[{}");
    for (int i = 0; i < 5000; i++)
        buf_format(&event, ",{\"kind\":\"write\",\"path\":\"file-%d\"}", i);
    buf_append_string(&event, "]}");
    for (int i = 0; i < 3; i++)
        assert_true(record(scene, buf_string(&event)));
    assert_ok(verify(scene, view_of(read_log(scene)), &head), &scene->err);
    assert_string_equal(head.hex, audit_head(scene->audit)->hex);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_declared_fields_reach_the_log), TEST(a_digest_needs_the_salt_that_is_kept_apart),
        TEST(a_full_disk_leaves_no_torn_line),    TEST(a_removed_log_takes_no_record),
        TEST(no_changed_byte_goes_unnoticed),     TEST(lines_longer_than_a_read_verify),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
