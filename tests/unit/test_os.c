/* Files, the clock, the loop and child processes. */
#include "support/check.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/loop.h"
#include "core/os/process.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void assert_file(const char *path, const char *expected)
{
    AUTO_BUF struct buf content = {0};
    struct error err = {0};
    assert_ok(file_read(&content, path, KIB(1), &err), &err);
    assert_string_equal(buf_string(&content), expected);
}

static void reading_tells_missing_from_too_large_and_refuses_a_fifo(void **state)
{
    AUTO_SCRATCH char *folder = scratch_new();
    AUTO_FREE char *path = string_format("%s/file", folder);
    AUTO_BUF struct buf content = {0};
    struct error err = {0};
    assert_false(file_read(&content, path, 4, &err));
    assert_int_equal(err.kind, ERROR_NOT_FOUND);
    assert_int_equal(mkfifo(path, 0600), 0);
    assert_false(file_read(&content, path, 4, &err));
    assert_contains(err.message, "not a regular file");
    scratch_write(folder, "file", VIEW("1234"));
    assert_ok(file_read(&content, path, 4, &err), &err);
    assert_in_range(content.capacity, 5, 64);
    assert_false(file_read(&content, path, 3, &err));
    assert_int_equal(err.kind, ERROR_LIMIT);
}

static void a_failed_replacement_leaves_the_old_content_and_nothing_else(void **state)
{
    AUTO_SCRATCH char *folder = scratch_new();
    AUTO_FREE char *path = string_format("%s/file", folder);
    struct error err = {0};
    struct rlimit usual;
    assert_ok(file_replace(path, VIEW("old"), 0600, &err), &err);
    assert_true(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max}), 0);
    bool replaced = file_replace(path, VIEW("too long to fit"), 0600, &err);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_false(replaced);
    assert_file(path, "old");

    AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY);
    AUTO_STRINGS struct strings names = {0};
    assert_ok(fd_list(&names, fd, folder, &err), &err);
    assert_int_equal(names.count, 1);
}

static void new_folders_are_private(void **state)
{
    AUTO_SCRATCH char *folder = scratch_new();
    AUTO_FREE char *path = string_format("%s/a/b", folder);
    struct error err = {0};
    struct stat status = {0};
    assert_ok(folder_create(path, &err) && folder_create(path, &err), &err);
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);
}

static void removal_copes_with_depth_and_modes_and_follows_no_link(void **state)
{
    AUTO_SCRATCH char *folder = scratch_new();
    AUTO_FREE char *kept = string_format("%s/kept", folder);
    AUTO_FREE char *kept_file = string_format("%s/file", kept);
    AUTO_FREE char *tree = string_format("%s/tree", folder);
    scratch_write(kept, "file", VIEW("still here"));
    scratch_write(tree, ".1", VIEW("has the name that hoisting would pick"));
    AUTO_FD int level = open(tree, O_RDONLY | O_DIRECTORY);
    for (int depth = 0; depth < 300; depth++) {
        AUTO_FD int parent = fd_take(&level);
        assert_true(symlinkat(kept, parent, "link") == 0 && mkdirat(parent, "a-folder-further-down", 0700) == 0);
        level = openat(parent, "a-folder-further-down", O_RDONLY | O_DIRECTORY);
        assert_int_equal(fchmod(parent, 0), 0);
    }
    struct error err = {0};
    assert_ok(tree_remove(AT_FDCWD, tree, &err), &err);
    assert_int_equal(access(tree, F_OK), -1);
    assert_ok(tree_remove(AT_FDCWD, tree, &err), &err);
    assert_file(kept_file, "still here");
}

static void timestamps_follow_the_calendar(void **state)
{
    assert_string_equal(clock_timestamp(0).text, "1970-01-01T00:00:00.000Z");
    assert_string_equal(clock_timestamp(951868799999).text, "2000-02-29T23:59:59.999Z");
    assert_string_equal(clock_timestamp(1798761599001).text, "2026-12-31T23:59:59.001Z");
    assert_string_equal(clock_timestamp(4107542400000).text, "2100-03-01T00:00:00.000Z");
}

struct calls {
    int count;
    int detail;
    struct watch *to_cancel;
};

static void record(void *context, int detail)
{
    struct calls *calls = context;
    calls->count++;
    calls->detail = detail;
    watch_cancel(&calls->to_cancel);
}

static int open_loop(void **state)
{
    return loop_open((struct loop **)state, NULL) ? 0 : -1;
}

static int close_loop(void **state)
{
    loop_close(*state);
    return 0;
}

static void turn_until_called(struct loop *loop, const struct calls *calls)
{
    while (calls->count == 0)
        loop_turn(loop);
}

static void a_timer_fires_once_and_can_cancel_another_that_is_due(void **state)
{
    struct calls first = {0};
    struct calls cancelled = {0};
    struct calls last = {0};
    loop_timer(*state, 0, record, &first);
    first.to_cancel = loop_timer(*state, 0, record, &cancelled);
    loop_timer(*state, 5, record, &last);
    turn_until_called(*state, &last);
    assert_int_equal(first.count, 1);
    assert_int_equal(cancelled.count, 0);
}

static void a_paused_descriptor_is_silent_until_resumed(void **state)
{
    int ends[2];
    struct calls readable = {0};
    struct calls timer = {0};
    assert_true(fd_pipe(ends, NULL) && fd_write_all(ends[1], VIEW("x"), "the pipe", NULL));
    fd_close(&ends[1]);
    struct watch *watch = loop_descriptor(*state, ends[0], 0, record, &readable);
    loop_timer(*state, 0, record, &timer);
    turn_until_called(*state, &timer);
    assert_int_equal(readable.count, 0);
    watch_set_events(watch, POLLIN);
    turn_until_called(*state, &readable);
    assert_true(readable.detail & POLLIN);
    fd_close(&ends[0]);
}

static void a_signal_arrives_as_a_callback(void **state)
{
    struct calls calls = {0};
    loop_signal(*state, SIGUSR1, record, &calls);
    assert_int_equal(raise(SIGUSR1), 0);
    assert_int_equal(calls.count, 0);
    turn_until_called(*state, &calls);
    assert_int_equal(calls.detail, SIGUSR1);
}

static void a_child_gets_only_what_it_was_given_and_is_reaped(void **state)
{
    char *arguments[] = {"sh", "-c", "cat; echo \"$GIVEN,$HOME\" >&3; exit 7", NULL};
    char *environment[] = {"GIVEN=yes", NULL};
    int ends[2];
    pid_t pid = 0;
    struct error err = {0};
    assert_ok(fd_pipe(ends, &err), &err);
    struct spawn spawn = {.path = "/bin/sh",
                          .arguments = arguments,
                          .environment = environment,
                          .fds = (int[]){-1, -1, -1, ends[1]},
                          .fd_count = 4};
    assert_ok(process_spawn(&pid, &spawn, &err), &err);
    fd_close(&ends[1]);

    AUTO_BUF struct buf output = {0};
    assert_ok(fd_read_all(&output, ends[0], KIB(1), "the output", &err), &err);
    assert_string_equal(buf_string(&output), "yes,\n");
    struct calls ended = {0};
    loop_child(*state, pid, record, &ended);
    turn_until_called(*state, &ended);
    assert_int_equal(WEXITSTATUS(ended.detail), 7);
    fd_close(&ends[0]);
}

static void spawning_does_not_search_the_path(void **state)
{
    pid_t pid = 0;
    struct error err = {0};
    struct spawn spawn = {
        .path = "true", .arguments = (char *[]){"true", NULL}, .fds = (int[]){-1, -1, -1}, .fd_count = 3};
    assert_false(process_spawn(&pid, &spawn, &err));
    assert_int_equal(err.kind, ERROR_NOT_FOUND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_tells_missing_from_too_large_and_refuses_a_fifo),
        cmocka_unit_test(a_failed_replacement_leaves_the_old_content_and_nothing_else),
        cmocka_unit_test(new_folders_are_private),
        cmocka_unit_test(removal_copes_with_depth_and_modes_and_follows_no_link),
        cmocka_unit_test(timestamps_follow_the_calendar),
        cmocka_unit_test_setup_teardown(a_timer_fires_once_and_can_cancel_another_that_is_due, open_loop, close_loop),
        cmocka_unit_test_setup_teardown(a_paused_descriptor_is_silent_until_resumed, open_loop, close_loop),
        cmocka_unit_test_setup_teardown(a_signal_arrives_as_a_callback, open_loop, close_loop),
        cmocka_unit_test_setup_teardown(a_child_gets_only_what_it_was_given_and_is_reaped, open_loop, close_loop),
        cmocka_unit_test(spawning_does_not_search_the_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
