/* The state folders and the journal. */
#include "core/os/file.h"
#include "core/store/folders.h"
#include "core/store/state_folders.h"
#include "support/check.h"
#include "ui/records/journal_reader.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADER "{\"type\":\"journal\",\"format\":1}\n"

static void find_in(struct folders *folders, const char *home)
{
    struct error err = {0};
    setenv("HOME", home, 1);
    setenv("XDG_STATE_HOME", "relative/so/ignored", 1);
    setenv("XDG_CONFIG_HOME", "/elsewhere/", 1);
    assert_ok(folders_find(folders, &err) && folders_prepare(folders, &err), &err);
}

static void state_follows_xdg_and_is_made_private(void **state)
{
    AUTO_SCRATCH char *home = scratch_new();
    AUTO_FREE char *expected = string_format("%s/.local/state/holdfast", home);
    CLEANUP(folders_free) struct folders folders = {0};
    struct stat status;
    assert_true(folder_create(expected, NULL) && chmod(expected, 0755) == 0);
    find_in(&folders, home);
    assert_string_equal(folders.state, expected);
    assert_string_equal(folders.config, "/elsewhere/holdfast");
    assert_int_equal(stat(expected, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);
}

static void only_a_dead_run_loses_its_scratch_folder(void **state)
{
    AUTO_SCRATCH char *home = scratch_new();
    CLEANUP(folders_free) struct folders folders = {0};
    AUTO_FREE char *live = NULL;
    AUTO_FREE char *dead = NULL;
    AUTO_FREE char *last = NULL;
    AUTO_FD int live_lock = -1;
    AUTO_FD int lock = -1;
    find_in(&folders, home);
    assert_true(folders_claim_scratch(&live, &live_lock, &folders, "live", NULL));
    assert_true(folders_claim_scratch(&dead, &lock, &folders, "dead", NULL));
    scratch_write(dead, "deep/file", VIEW("x"));
    fd_close(&lock);
    assert_true(folders_claim_scratch(&last, &lock, &folders, "last", NULL));
    assert_int_equal(access(live, F_OK), 0);
    assert_int_equal(access(last, F_OK), 0);
    assert_int_equal(access(dead, F_OK), -1);
}

static bool collect(void *context, const struct message *event)
{
    json_write(context, event->json);
    buf_append(context, buf_view(&event->body));
    return true;
}

static void the_journal_returns_events_and_their_bytes(void **state)
{
    AUTO_SCRATCH char *folder = scratch_new();
    AUTO_JSON cJSON *event = event_new(EVENT_CONTENT);
    AUTO_BUF struct buf seen = {0};
    struct journal *journal = NULL;
    assert_true(journal_open(&journal, folder, "run", NULL));
    assert_true(journal_append(journal, event, VIEW("\0\xff\n"), NULL) &&
                journal_append(journal, event, VIEW(""), NULL));
    journal_close(journal);
    assert_false(journal_open(&journal, folder, "run", NULL));
    assert_true(journal_read(folder, "run", collect, &seen, NULL));
    assert_true(view_equal(buf_view(&seen), VIEW("{\"type\":\"content\"}\0\xff\n{\"type\":\"content\"}")));
}

static void a_torn_last_line_is_skipped_but_damage_is_named(void **state)
{
    AUTO_SCRATCH char *folder = scratch_new();
    AUTO_BUF struct buf seen = {0};
    struct error err = {0};
    scratch_write(folder, "torn.jsonl", VIEW(HEADER "{\"type\":\"notice\"}\n{\"type\":\"no"));
    scratch_write(folder, "damaged.jsonl", VIEW(HEADER "{\"type\":\"no\n"));
    scratch_write(folder, "newer.jsonl", VIEW("{\"type\":\"journal\",\"format\":2}\n"));
    assert_ok(journal_read(folder, "torn", collect, &seen, &err), &err);
    assert_string_equal(buf_string(&seen), "{\"type\":\"notice\"}");
    assert_false(journal_read(folder, "damaged", collect, &seen, &err));
    assert_contains(err.message, "damaged at line 2");
    assert_false(journal_read(folder, "newer", collect, &seen, &err));
    assert_contains(err.message, "a newer Holdfast");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(state_follows_xdg_and_is_made_private),
        cmocka_unit_test(only_a_dead_run_loses_its_scratch_folder),
        cmocka_unit_test(the_journal_returns_events_and_their_bytes),
        cmocka_unit_test(a_torn_last_line_is_skipped_but_damage_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
