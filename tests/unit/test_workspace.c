#include "core/base/utf8.h"
#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/read.h"
#include "sandbox/tree/workspace/resolve.h"
#include "sandbox/tree/workspace/roots.h"
#include "support/site.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEW_REPOSITORY                                                                                                 \
    "rm -rf .git; git init -q -b main; git -c user.name=test -c user.email=test@example.com commit -qm first "         \
    "--allow-empty; "

static void assert_resolves(struct site *site, const char *path, const char *name)
{
    AUTO_PLACE struct place place = {0};
    assert_ok(workspace_resolve(site->workspace, &place, path, true, &site->err), &site->err);
    assert_string_equal(place.name, name);
}

static void assert_unresolved(struct site *site, const char *path, enum error_kind kind)
{
    AUTO_PLACE struct place place = {0};
    assert_false(workspace_resolve(site->workspace, &place, path, true, &site->err));
    assert_int_equal(site->err.kind, kind);
}

static void reading_free(struct reading *reading)
{
    buf_free(&reading->bytes);
}

#define AUTO_READING CLEANUP(reading_free)

static bool read_path(struct site *site, struct reading *reading, const char *path, uint64_t from_line)
{
    AUTO_PLACE struct place place = {0};
    buf_free(&reading->bytes);
    return workspace_resolve(site->workspace, &place, path, true, &site->err) &&
           workspace_read(site->workspace, reading, &place, from_line, &site->rules, &site->err);
}

static void the_root_is_found_from_a_subfolder(void **state)
{
    struct site *site = *state;
    site_run(site, "mkdir -p a/b a/.git");
    const struct layout *layout = site_reopen(site, "work/a/b");
    assert_string_equal(layout->roots[0].path, site->work);
    assert_int_equal(layout->root_count, 1);
    assert_string_equal(layout->start, "a/b");
    assert_true(layout->repository);
}

static void without_git_the_starting_folder_is_the_root(void **state)
{
    const struct layout *layout = site_reopen(*state, "outside");
    assert_true(view_ends(view_of(layout->roots[0].path), "/outside"));
    assert_string_equal(layout->start, "");
    assert_false(layout->repository);
}

static void a_missing_folder_is_a_usage_error(void **state)
{
    struct site *site = *state;
    struct workspace *workspace;
    AUTO_FREE char *path = string_format("%s/missing", site->top);
    assert_false(workspace_open(&workspace, path, HELPERS_FOLDER, &site->err));
    assert_int_equal(site->err.kind, ERROR_USAGE);
    assert_contains(site->err.message, path);
}

static void a_linked_worktree_has_its_git_directories_as_roots(void **state)
{
    struct site *site = *state;
    site_run(site, NEW_REPOSITORY "git worktree add -q -b side ../linked");
    const struct layout *layout = site_reopen(site, "linked");
    assert_int_equal(layout->root_count, 3);
    assert_resolves(site, "../work/.git/config", ".git/config");
    AUTO_PLACE struct place head = site_place(site, ".git/worktrees/linked/HEAD");
    assert_int_equal(head.root, 2);
    assert_string_equal(head.name, ".git/worktrees/linked/HEAD");
    assert_unresolved(site, "../work/file", ERROR_DENIED);
    assert_unresolved(site, ".git/../file", ERROR_DENIED);
}

static void a_submodule_has_its_git_directory_as_a_root(void **state)
{
    struct site *site = *state;
    site_run(site, NEW_REPOSITORY
             "git clone -q . ../origin; git -c protocol.file.allow=always submodule -q add ../origin sub");
    const struct layout *layout = site_reopen(site, "work/sub");
    assert_int_equal(layout->root_count, 2);
    assert_true(view_ends(view_of(layout->roots[1].path), "/work/.git/modules/sub"));
    assert_resolves(site, ".git/HEAD", ".git/HEAD");
}

static void a_git_directory_that_does_not_point_back_is_no_root(void **state)
{
    struct site *site = *state;
    site_run(site, NEW_REPOSITORY "git worktree add -q ../linked; mkdir ../copy ../other; cp ../linked/.git ../copy; "
                                  "echo 'gitdir: ../work/.git' > ../other/.git");
    assert_int_equal(site_reopen(site, "copy")->root_count, 1);
    assert_int_equal(site_reopen(site, "other")->root_count, 1);
    assert_unresolved(site, "../work/.git/config", ERROR_DENIED);
}

static void every_spelling_of_a_path_gives_one_name(void **state)
{
    struct site *site = *state;
    site_run(site, "mkdir -p a secrets/deep; touch secrets/x; ln -s ../secrets/x a/link; ln -s secrets/deep deep; "
                   "ln -s \"$0/secrets\" absolute; ln -s a/new dangling");
    AUTO_FREE char *absolute = string_format("%s/secrets/x", site->work);
    const char *const spellings[] = {"./secrets/x", "a/../secrets/x", "secrets//x", "secrets/x/",
                                     "a/link",      "deep/../x",      "absolute/x", "../work/secrets/x",
                                     absolute,      "no/../a/link"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_resolves(site, spellings[i], "secrets/x");
    assert_resolves(site, "dangling", "a/new");
    assert_resolves(site, ".", "");
    AUTO_PLACE struct place link = site_place(site, "a/link");
    assert_string_equal(link.name, "a/link");
}

static void a_path_that_leaves_the_workspace_is_denied(void **state)
{
    struct site *site = *state;
    site_run(site, "ln -s ../outside out; ln -s ../outside/new dangling; ln -s loop loop; mkdir ../work2");
    const char *const paths[] = {"..", "/", "../outside/file", "out/file", "out", "dangling", "../work2/x", site->top};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_unresolved(site, paths[i], ERROR_DENIED);
    assert_unresolved(site, "loop", ERROR_INVALID);
}

static void both_ways_of_opening_refuse_links_and_parents(void **state)
{
    struct site *site = *state;
    site_run(site, "mkdir a; touch a/file; ln -s a folder; ln -s file a/link");
    int root = workspace_layout(site->workspace)->roots[0].fd;
    int (*const ways[])(int, const char *, int) = {beneath_open, beneath_open_stepwise};
    const char *const refused[] = {"folder/file", "a/link", "../outside/file", site->work};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        AUTO_FD int fd = ways[way](root, "a/file", 0);
        assert_true(fd >= 0);
        for (size_t i = 0; i < COUNT_OF(refused); i++)
            assert_int_equal(ways[way](root, refused[i], 0), -1);
    }
}

static void a_link_swapped_in_after_resolving_is_not_followed(void **state)
{
    struct site *site = *state;
    site_run(site, "mkdir a; echo inside > a/file");
    AUTO_PLACE struct place place = site_place(site, "a/file");
    site_run(site, "rm -r a; ln -s ../outside a; grep -q outside a/file");
    AUTO_READING struct reading reading = {0};
    assert_false(workspace_read(site->workspace, &reading, &place, 1, &site->rules, &site->err));
    assert_int_equal(reading.bytes.len, 0);
}

static pid_t keep_swapping(int root)
{
    pid_t parent = getpid();
    pid_t child = fork();
    while (child == 0)
        if (getppid() != parent || !beneath_rename(root, "a", root, "b", RENAME_SWAPPING))
            _exit(1);
    return child;
}

/* The race runs until checking and then opening by path, the control, has been caught out several times. */
static void a_racing_link_never_leads_outside(void **state)
{
    struct site *site = *state;
    site_run(site, "mkdir a; echo inside > a/file; ln -s ../outside b");
    AUTO_FREE char *path = string_format("%s/a/file", site->work);
    AUTO_PLACE struct place place = site_place(site, "a/file");
    pid_t swapper = keep_swapping(workspace_layout(site->workspace)->roots[0].fd);
    size_t inside = 0;
    size_t escapes = 0;
    size_t control_escapes = 0;
    for (size_t round = 0; round < 2000000 && (round < 3000 || control_escapes < 5 || !inside); round++) {
        AUTO_READING struct reading reading = {0};
        if (!workspace_read(site->workspace, &reading, &place, 1, &site->rules, &site->err))
            continue;
        *(view_is(buf_view(&reading.bytes), "inside\n") ? &inside : &escapes) += 1;
        AUTO_BUF struct buf naive = {0};
        control_escapes += file_read(&naive, path, KIB(1), NULL) && view_is(buf_view(&naive), "outside\n");
    }
    kill(swapper, SIGKILL);
    waitpid(swapper, NULL, 0);
    assert_int_equal(escapes, 0);
    assert_true(inside > 0 && control_escapes > 0);
}

static void reading_gives_every_byte_and_its_digest(void **state)
{
    struct site *site = *state;
    struct view content = VIEW("\xEF\xBB\xBFone\r\n\0\xFF");
    struct digest digest = digest_of(content);
    scratch_write(site->work, "file", content);
    AUTO_READING struct reading reading = {0};
    assert_ok(read_path(site, &reading, "file", 7), &site->err);
    assert_true(view_equal(buf_view(&reading.bytes), content));
    assert_true(digest_equal(&reading.node.digest, &digest));
    assert_int_equal(reading.first_line, 1);
}

static void only_regular_files_are_read(void **state)
{
    struct site *site = *state;
    site_run(site, "mkfifo pipe; mkdir folder");
    AUTO_READING struct reading reading = {0};
    assert_false(read_path(site, &reading, "pipe", 1));
    assert_contains(site->err.message, "not a regular file");
    assert_false(read_path(site, &reading, "folder", 1));
    assert_contains(site->err.message, "is a folder");
    assert_false(read_path(site, &reading, "no/such", 1));
    assert_int_equal(site->err.kind, ERROR_NOT_FOUND);
}

static void a_huge_file_is_read_as_a_window_and_a_tail(void **state)
{
    struct site *site = *state;
    site_run(site, "seq 200000 > log; dd of=log bs=1048576 seek=1024 count=0 2>/dev/null; printf '\\nlast\\n' >> log");
    AUTO_READING struct reading reading = {0};
    assert_ok(read_path(site, &reading, "log", 100000), &site->err);
    assert_int_equal(reading.first_line, 100000);
    assert_true(view_starts(buf_view(&reading.bytes), "100000\n100001\n"));
    assert_view(view_from(buf_view(&reading.bytes), reading.gap_at), "last\n");
    assert_true(reading.bytes.capacity < MIB(1) && reading.node.size > MIB(1024));
    assert_string_equal(reading.node.digest.hex, "");
}

static void a_huge_line_is_cut_on_characters(void **state)
{
    struct site *site = *state;
    AUTO_BUF struct buf line = {0};
    while (line.len <= WORKSPACE_MAX_FILE)
        buf_append(&line, VIEW("語語語語語語語語語語語語語語語語語語語語語語語語語語語語語語語語"));
    scratch_write(site->work, "line", buf_view(&line));
    AUTO_READING struct reading reading = {0};
    assert_ok(read_path(site, &reading, "line", 1), &site->err);
    assert_true(reading.gap_at > 0 && reading.gap_at < reading.bytes.len);
    assert_true(utf8_valid(view_slice(buf_view(&reading.bytes), 0, reading.gap_at)));
    assert_true(utf8_valid(view_from(buf_view(&reading.bytes), reading.gap_at)));
}

static void a_hard_link_to_an_unreadable_file_is_denied(void **state)
{
    struct site *site = *state;
    site_run(site, "mkdir secrets; echo key > secrets/key; ln secrets/key alias; echo fine > one; ln one two");
    AUTO_READING struct reading reading = {0};
    assert_false(read_path(site, &reading, "alias", 1));
    assert_int_equal(site->err.kind, ERROR_DENIED);
    assert_int_equal(reading.bytes.len, 0);
    assert_ok(read_path(site, &reading, "two", 1), &site->err);

    site_run(site, "deep=$(seq -s / 110); mkdir -p $deep; mv secrets $deep");
    assert_false(read_path(site, &reading, "alias", 1));
    assert_contains(site->err.message, "cannot be checked");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(the_root_is_found_from_a_subfolder),
        SITE_TEST(without_git_the_starting_folder_is_the_root),
        SITE_TEST(a_missing_folder_is_a_usage_error),
        SITE_TEST(a_linked_worktree_has_its_git_directories_as_roots),
        SITE_TEST(a_submodule_has_its_git_directory_as_a_root),
        SITE_TEST(a_git_directory_that_does_not_point_back_is_no_root),
        SITE_TEST(every_spelling_of_a_path_gives_one_name),
        SITE_TEST(a_path_that_leaves_the_workspace_is_denied),
        SITE_TEST(both_ways_of_opening_refuse_links_and_parents),
        SITE_TEST(a_link_swapped_in_after_resolving_is_not_followed),
        SITE_TEST(a_racing_link_never_leads_outside),
        SITE_TEST(reading_gives_every_byte_and_its_digest),
        SITE_TEST(only_regular_files_are_read),
        SITE_TEST(a_huge_file_is_read_as_a_window_and_a_tail),
        SITE_TEST(a_huge_line_is_cut_on_characters),
        SITE_TEST(a_hard_link_to_an_unreadable_file_is_denied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
