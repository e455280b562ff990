#include "core/os/file.h"
#include "core/os/loop.h"
#include "sandbox/tree/workspace/aliases.h"
#include "sandbox/tree/workspace/roots.h"
#include "sandbox/tree/workspace/walk.h"
#include "support/site.h"

#include <fcntl.h>
#include <string.h>

struct answer {
    struct buf text;
    bool done;
};

static void on_done(void *context, struct view text, const struct error *failure)
{
    struct answer *answer = context;
    answer->done = true;
    buf_append(&answer->text, text);
    if (failure)
        buf_format(&answer->text, "%s: %s", error_kind_name(failure->kind), failure->message);
}

static char *walk(struct site *site, const char *path, const char *glob, const char *pattern)
{
    struct loop *loop = NULL;
    struct answer answer = {0};
    AUTO_PLACE struct place start = site_place(site, path);
    const struct walk_request request = {
        .start = &start, .glob = glob, .pattern = pattern, .rules = &site->rules, .user_ignores = VIEW("")};
    assert_ok(loop_open(&loop, &site->err), &site->err);
    if (workspace_walk(site->workspace, loop, &request, on_done, &answer, &site->err))
        assert_false(answer.done);
    else
        on_done(&answer, VIEW(""), &site->err);
    while (!answer.done)
        loop_turn(loop);
    loop_close(loop);
    return buf_take(&answer.text);
}

#define assert_walk(site, path, glob, pattern, expected)                                                               \
    do {                                                                                                               \
        AUTO_FREE char *text_ = walk(site, path, glob, pattern);                                                       \
        assert_string_equal(text_, expected);                                                                          \
    } while (0)

static void a_listing_is_sorted_and_follows_no_link(void **state)
{
    site_run(*state, "mkdir a; touch a/x a-b a0 'new\nline'; ln -s ../outside out; mkfifo pipe");
    AUTO_FREE char *text = walk(*state, ".", NULL, NULL);
    assert_true(string_starts(text, "a-b\na/x\na0\nnew\\"));
    assert_true(view_ends(view_of(text), "line\nout\n"));
    assert_walk(*state, ".", NULL, "outside", "");
}

static void what_git_ignores_is_left_out(void **state)
{
    site_run(*state,
             "mkdir -p .git/info build a/b c; printf '*.o\\r\\n/build/\\r\\n' > .gitignore; "
             "echo local > .git/info/exclude; printf '!kept.o\\n/b/gone\\n' > a/.gitignore; mkfifo c/.gitignore; "
             "touch x.o local build/out a/b/kept.o a/b/y.o a/b/gone a/b/local c/kept.o c/gone");
    assert_walk(*state, ".", NULL, NULL, ".gitignore\na/.gitignore\na/b/kept.o\nc/gone\n");
    assert_walk(*state, "a/b", NULL, NULL, "a/b/kept.o\n");
    assert_walk(*state, "build", NULL, NULL, "build/out\n");
    assert_walk(*state, "x.o", NULL, NULL, "x.o\n");
}

static void a_glob_counts_from_the_start(void **state)
{
    site_run(*state, "mkdir -p a/b; touch top.c a/one.c a/one.h a/b/two.c");
    assert_walk(*state, "a", "*.c", NULL, "a/b/two.c\na/one.c\n");
    assert_walk(*state, "a", "b/*.c", NULL, "a/b/two.c\n");
    assert_walk(*state, "a/one.h", "*.c", NULL, "");
}

static void unreadable_files_are_neither_listed_nor_searched(void **state)
{
    struct site *site = *state;
    site_run(site, "mkdir secrets; echo key > secrets/key; ln -s secrets/key link; ln secrets/key alias; "
                   "echo key > one; ln one two");
    assert_walk(site, ".", NULL, NULL, "alias\nlink\none\ntwo\n");
    assert_walk(site, "secrets/key", NULL, "key", "");
    AUTO_FREE char *text = walk(site, ".", NULL, "key");
    assert_true(string_starts(text, "one:1:key\ntwo:1:key\n[1 not covered"));
    site_run(site, "mv secrets plain");
    assert_walk(site, ".", NULL, "key", "alias:1:key\none:1:key\nplain/key:1:key\ntwo:1:key\n");
}

static void a_hard_link_is_refused_if_its_names_cannot_be_checked_in_time(void **state)
{
    struct site *site = *state;
    site_run(site, "echo key > one; ln one two");
    const struct layout *layout = workspace_layout(site->workspace);
    struct stat status;
    assert_int_equal(fstatat(layout->roots[0].fd, "one", &status, 0), 0);
    assert_ok(aliases_permit(site->workspace, &site->rules, &status, "one", 60000, &site->err), &site->err);
    assert_false(aliases_permit(site->workspace, &site->rules, &status, "one", 0, &site->err));
    assert_int_equal(site->err.kind, ERROR_LIMIT);
}

static void lines_with_any_required_text_are_each_tried_once(void **state)
{
    site_run(*state, "printf 'two\\nnone\\nONE two\\n\\ntwofold\\none' > file");
    assert_walk(*state, ".", NULL, "(?i)\\b(one|two)\\b", "file:1:two\nfile:3:ONE two\nfile:6:one\n");
}

static void files_are_searched_as_people_save_them(void **state)
{
    struct site *site = *state;
    scratch_write(site->work, "binary", VIEW("word\n\0"));
    scratch_write(site->work, "bom", VIEW("\xEF\xBB\xBFword\n"));
    scratch_write(site->work, "crlf", VIEW("other\r\nword\r\n"));
    scratch_write(site->work, "latin", VIEW("caf\xE9\n\nword"));
    scratch_write(site->work, "wide", VIEW("\xFF\xFEw\0o\0r\0d\0"));
    assert_walk(site, ".", NULL, "^word$", "bom:1:word\ncrlf:2:word\nlatin:3:word\nwide:1:word\n");
    assert_walk(site, "latin", NULL, "caf", "latin:1:caf\xEF\xBF\xBD\n");
}

static void a_match_lies_within_one_line(void **state)
{
    site_run(*state, "printf 'a\\nb\\n\\na b\\n' > file");
    assert_walk(*state, ".", NULL, "a\\s+b", "file:4:a b\n");
    assert_walk(*state, ".", NULL, "^$", "file:3:\n");
}

static void line_numbers_hold_across_blocks_and_long_lines_are_cut(void **state)
{
    struct site *site = *state;
    site_run(site, "seq 200000 > file; printf '%02500000dneedle%02500000d\\nneedle\\n' 0 0 >> file");
    assert_walk(site, ".", NULL, "^(1|199999)$", "file:1:1\nfile:199999:199999\n");
    AUTO_FREE char *text = walk(site, ".", NULL, "needle");
    assert_true(string_starts(text, "file:200001:[...]000") && strlen(text) < 400);
    assert_contains(text, "0needle0");
    assert_contains(text, "0[...]\nfile:200002:needle\n");
}

static void many_files_are_searched_in_order_and_output_is_capped(void **state)
{
    site_run(*state, "for n in $(seq 1000 3100); do echo $n > $n; done");
    assert_walk(*state, ".", NULL, "^.000|3100", "1000:1:1000\n2000:1:2000\n3000:1:3000\n3100:1:3100\n");
    AUTO_FREE char *matches = walk(*state, ".", NULL, ".");
    assert_contains(matches, "\n1499:1:1499\n[cut after 500 lines");
    AUTO_FREE char *names = walk(*state, ".", NULL, NULL);
    assert_contains(names, "\n2999\n[cut after 2000 lines");
}

static void a_runaway_pattern_is_stopped_and_reported(void **state)
{
    site_run(*state, "printf '%060d!\\n' 0 > costly; echo 00 > plain");
    AUTO_FREE char *text = walk(*state, ".", NULL, "^(0+)+$");
    assert_true(string_starts(text, "plain:1:00\n[1 not covered"));
}

static void bad_requests_name_their_cause(void **state)
{
    struct site *site = *state;
    AUTO_FREE char *malformed = walk(site, ".", NULL, "call(");
    assert_contains(malformed, "invalid: the pattern is not a valid regular expression");
    AUTO_FREE char *missing = walk(site, "missing", NULL, NULL);
    assert_contains(missing, "not_found: cannot open missing");
    workspace_close(site->workspace);
    assert_ok(workspace_open(&site->workspace, site->work, site->top, &site->err), &site->err);
    AUTO_FREE char *no_worker = walk(site, ".", NULL, "word");
    assert_contains(no_worker, "holdfast-reader");
}

static size_t open_descriptors(void)
{
    size_t count = 0;
    for (int fd = 0; fd < 1024; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static void a_cancelled_walk_says_nothing_and_holds_nothing(void **state)
{
    struct site *site = *state;
    site_run(site, "echo word > file");
    struct loop *loop = NULL;
    struct answer cancelled = {0};
    struct answer kept = {0};
    AUTO_PLACE struct place start = site_place(site, ".");
    const struct walk_request request = {
        .start = &start, .pattern = "word", .rules = &site->rules, .user_ignores = VIEW("")};
    assert_ok(loop_open(&loop, &site->err), &site->err);
    size_t before = open_descriptors();
    struct walk *first = workspace_walk(site->workspace, loop, &request, on_done, &cancelled, &site->err);
    loop_turn(loop);
    walk_cancel(first);
    assert_non_null(workspace_walk(site->workspace, loop, &request, on_done, &kept, &site->err));
    while (!kept.done)
        loop_turn(loop);
    assert_false(cancelled.done);
    assert_int_equal(open_descriptors(), before);
    loop_close(loop);
    buf_free(&kept.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(a_listing_is_sorted_and_follows_no_link),
        SITE_TEST(what_git_ignores_is_left_out),
        SITE_TEST(a_glob_counts_from_the_start),
        SITE_TEST(unreadable_files_are_neither_listed_nor_searched),
        SITE_TEST(a_hard_link_is_refused_if_its_names_cannot_be_checked_in_time),
        SITE_TEST(lines_with_any_required_text_are_each_tried_once),
        SITE_TEST(files_are_searched_as_people_save_them),
        SITE_TEST(a_match_lies_within_one_line),
        SITE_TEST(line_numbers_hold_across_blocks_and_long_lines_are_cut),
        SITE_TEST(many_files_are_searched_in_order_and_output_is_capped),
        SITE_TEST(a_runaway_pattern_is_stopped_and_reported),
        SITE_TEST(bad_requests_name_their_cause),
        SITE_TEST(a_cancelled_walk_says_nothing_and_holds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
