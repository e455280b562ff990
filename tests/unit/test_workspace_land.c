#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/holders.h"
#include "sandbox/tree/workspace/land.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/rollback.h"
#include "sandbox/tree/workspace/roots.h"
#include "sandbox/tree/workspace/use.h"
#include "support/site.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define LISTING                                                                                                        \
    "{ find . -type d -exec ls -ld {} + | awk '{print $1, $NF}'; find . ! -type d -exec ls -il {} +; } | sort"
#define NO_LEFTOVERS "test -z \"$(find . -name '.holdfast*')\"; "

/* A change from whatever is there now. */
static struct change *propose(struct site *site, struct changes *changes, const char *path, enum node_kind kind,
                              const char *content)
{
    struct change *change = ARRAY_PUSH(changes->items, changes->count);
    change->place = site_place(site, path);
    assert_ok(workspace_examine(site->workspace, &change->before, &change->place, &site->err), &site->err);
    buf_append(&change->content, view_of(content));
    unsigned fresh_mode = kind == NODE_FILE ? 0666 : 0777;
    change->after = (struct node){.kind = kind, .mode = change->before.kind == kind ? change->before.mode : fresh_mode};
    if (content)
        change->after.digest = digest_of(view_of(content));
    return change;
}

static bool land(struct site *site, const struct changes *changes)
{
    AUTO_FREE char *keep = string_format("%s/keep", site->top);
    AUTO_FREE char *journals = string_format("%s/journals", site->top);
    struct landing_setup setup = {.journals = journals, .keep = keep};
    return workspace_land(site->workspace, changes, &setup, &site->err);
}

static void assert_nothing_lands(struct site *site, const struct changes *changes, enum error_kind kind)
{
    site_run(site, LISTING " > ../listing");
    assert_false(land(site, changes));
    assert_int_equal(site->err.kind, kind);
    site_run(site, LISTING " | diff ../listing -");
}

static void assert_mode(const struct site *site, const char *name, unsigned mode)
{
    struct stat status;
    assert_int_equal(fstatat(workspace_layout(site->workspace)->roots[0].fd, name, &status, 0), 0);
    assert_int_equal(status.st_mode & 07777, mode);
}

static void a_new_file_gets_its_parents_and_the_umask(void **state)
{
    struct site *site = *state;
    AUTO_CHANGES struct changes changes = {0};
    propose(site, &changes, "a/b/one", NODE_FILE, "$$ \\1 %s");
    propose(site, &changes, "a/b/two", NODE_FILE, "")->after.mode = 04777;
    assert_ok(land(site, &changes), &site->err);
    site_run(site, NO_LEFTOVERS "test \"$(cat a/b/one)\" = '$$ \\1 %s'");
    assert_mode(site, "a/b", 0755);
    assert_mode(site, "a/b/one", 0644);
    assert_mode(site, "a/b/two", 0755);
}

static void a_replaced_file_keeps_its_mode(void **state)
{
    struct site *site = *state;
    site_run(site, "touch script private shared later; chmod 755 script; chmod 600 private; chmod 666 shared");
    AUTO_CHANGES struct changes changes = {0};
    const char *const names[] = {"script", "private", "shared", "later"};
    const unsigned modes[] = {0755, 0600, 0666, 0700};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        propose(site, &changes, names[i], NODE_FILE, "new");
    site_run(site, "chmod 700 later");
    assert_ok(land(site, &changes), &site->err);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_mode(site, names[i], modes[i]);
    site_run(site, NO_LEFTOVERS "test $(cat script private shared later) = newnewnewnew");
}

static void old_content_is_kept_by_digest(void **state)
{
    struct site *site = *state;
    site_run(site, "printf first > edited; printf second > removed; ln -s third link");
    AUTO_CHANGES struct changes changes = {0};
    propose(site, &changes, "edited", NODE_FILE, "new");
    propose(site, &changes, "removed", NODE_ABSENT, NULL);
    propose(site, &changes, "link", NODE_ABSENT, NULL);
    assert_ok(land(site, &changes), &site->err);
    const char *const contents[] = {"first", "second", "third"};
    for (size_t i = 0; i < COUNT_OF(contents); i++) {
        struct digest digest = digest_of(view_of(contents[i]));
        AUTO_FREE char *script = string_format("test $(cat ../keep/%s) = %s", digest.hex, contents[i]);
        site_run(site, script);
    }
    site_run(site, NO_LEFTOVERS "test $(ls) = edited");
}

static void an_edit_meanwhile_is_stale_and_a_touch_is_not(void **state)
{
    struct site *site = *state;
    site_run(site, "echo old > file");
    AUTO_CHANGES struct changes changes = {0};
    propose(site, &changes, "a/new", NODE_FILE, "new");
    propose(site, &changes, "file", NODE_FILE, "new");
    site_run(site, "echo own > file");
    assert_nothing_lands(site, &changes, ERROR_STALE);
    site_run(site, "echo old > file; mkdir a; touch a/new");
    assert_nothing_lands(site, &changes, ERROR_STALE);
    site_run(site, "rm a/new; touch -t 200001010000 file");
    assert_ok(land(site, &changes), &site->err);
}

static void an_edit_between_check_and_commit_is_not_lost(void **state)
{
    struct site *site = *state;
    site_run(site, "echo old > file; echo staged > spare");
    const struct root *root = &workspace_layout(site->workspace)->roots[0];
    struct step step = {.kind = STEP_SWAP, .root = root, .path = "file", .spare = "spare"};
    struct stat status;
    assert_true(step_look(&step, "file", &status));
    step.seen = status_identity(&status);
    assert_true(step_look(&step, "spare", &status));
    step.staged = status_identity(&status);
    site_run(site, "echo saved > file");
    const struct steps steps = {.items = &step, .count = 1};
    assert_false(steps_take(&steps, &site->err));
    assert_int_equal(site->err.kind, ERROR_STALE);
    AUTO_STRINGS struct strings conflicts = {0};
    assert_ok(steps_roll_back(&steps, &conflicts, &site->err), &site->err);
    site_run(site, "test $(ls) = file; test $(cat file) = saved");
}

/* A limit on file size fails the write part-way, as a full disk does. */
static void a_failed_write_leaves_the_old_content(void **state)
{
    struct site *site = *state;
    site_run(site, "echo old > a; echo old > b");
    AUTO_FREE char *large = string_format("%100000s", "");
    AUTO_CHANGES struct changes changes = {0};
    propose(site, &changes, "a", NODE_FILE, "small");
    propose(site, &changes, "b", NODE_FILE, large);
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){50000, limit.rlim_max}), 0);
    bool landed = land(site, &changes);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_false(landed);
    assert_contains(site->err.message, "cannot write b");
    site_run(site, NO_LEFTOVERS "grep -qx old a; grep -qx old b");
    assert_ok(land(site, &changes), &site->err);
}

static void nothing_lands_if_old_content_cannot_be_kept(void **state)
{
    struct site *site = *state;
    site_run(site, "echo old > file; touch ../keep");
    AUTO_CHANGES struct changes changes = {0};
    propose(site, &changes, "file", NODE_FILE, "new");
    assert_nothing_lands(site, &changes, ERROR_FAILED);
}

static void propose_every_kind(struct site *site, struct changes *changes)
{
    site_run(site, "mkdir -p tree/deep was-folder kept; touch kept/x tree/deep/x was-folder/x was-file edited; "
                   "ln -s ../outside was-link");
    propose(site, changes, "tree", NODE_ABSENT, NULL);
    propose(site, changes, "tree/deep/x", NODE_ABSENT, NULL);
    propose(site, changes, "tree/deep", NODE_ABSENT, NULL);
    propose(site, changes, "was-folder", NODE_FILE, "file");
    propose(site, changes, "was-folder/x", NODE_ABSENT, NULL);
    propose(site, changes, "was-file/x", NODE_FILE, "inner");
    propose(site, changes, "was-file", NODE_FOLDER, NULL)->after.mode = 0750;
    propose(site, changes, "was-link", NODE_FILE, "file");
    propose(site, changes, "edited", NODE_LINK, "kept");
    propose(site, changes, "kept", NODE_FOLDER, NULL)->after.mode = 0500;
    propose(site, changes, "kept/x", NODE_ABSENT, NULL);
    propose(site, changes, "new/deep/file", NODE_FILE, "file");
}

static void files_links_and_folders_replace_one_another(void **state)
{
    struct site *site = *state;
    AUTO_CHANGES struct changes changes = {0};
    propose_every_kind(site, &changes);
    assert_ok(land(site, &changes), &site->err);
    site_run(site, NO_LEFTOVERS "test ! -e tree; test $(readlink edited) = kept; test $(ls ../outside) = file; "
                                "test $(cat was-folder was-file/x was-link new/deep/file) = fileinnerfilefile");
    assert_mode(site, "was-file", 0750);
    assert_mode(site, "kept", 0500);
}

static void a_late_failure_takes_back_every_earlier_step(void **state)
{
    struct site *site = *state;
    AUTO_CHANGES struct changes changes = {0};
    propose_every_kind(site, &changes);
    /* No file system takes this name, which shows only when its folder exists. */
    AUTO_FREE char *impossible = string_format("z/%0300d", 0);
    propose(site, &changes, impossible, NODE_FILE, "last");
    assert_nothing_lands(site, &changes, ERROR_FAILED);
    assert_contains(site->err.message, "cannot change z/");
}

static void a_folder_that_gained_a_file_is_not_removed(void **state)
{
    struct site *site = *state;
    AUTO_CHANGES struct changes changes = {0};
    propose_every_kind(site, &changes);
    site_run(site, "touch tree/deep/own");
    assert_nothing_lands(site, &changes, ERROR_STALE);
}

static void nothing_is_written_through_a_link(void **state)
{
    struct site *site = *state;
    site_run(site, "mkdir a; cp ../outside/file a/file");
    AUTO_CHANGES struct changes edit = {0};
    AUTO_CHANGES struct changes creation = {0};
    AUTO_CHANGES struct changes planted = {0};
    propose(site, &edit, "a/file", NODE_FILE, "new");
    propose(site, &creation, "a/deep/new", NODE_FILE, "new");
    propose(site, &planted, "b", NODE_LINK, "../outside");
    propose(site, &planted, "b/file", NODE_FILE, "new");
    site_run(site, "rm -r a; ln -s ../outside a");
    assert_nothing_lands(site, &edit, ERROR_STALE);
    assert_nothing_lands(site, &creation, ERROR_INVALID);
    assert_nothing_lands(site, &planted, ERROR_INVALID);
    site_run(site, "test $(ls -A ../outside) = file; grep -qx outside a/file");
}

static void other_names_of_a_replaced_file_keep_their_content(void **state)
{
    struct site *site = *state;
    site_run(site, "ln ../outside/file alias");
    AUTO_CHANGES struct changes changes = {0};
    propose(site, &changes, "alias", NODE_FILE, "new");
    assert_ok(land(site, &changes), &site->err);
    site_run(site, "grep -qx new alias; grep -qx outside ../outside/file");
}

static void a_malformed_action_is_refused(void **state)
{
    struct site *site = *state;
    AUTO_CHANGES struct changes twice = {0};
    AUTO_CHANGES struct changes altered = {0};
    AUTO_CHANGES struct changes root = {0};
    propose(site, &twice, "file", NODE_FILE, "one");
    propose(site, &twice, "./file", NODE_FILE, "two");
    buf_append_byte(&propose(site, &altered, "file", NODE_FILE, "one")->content, '!');
    propose(site, &root, ".", NODE_ABSENT, NULL);
    assert_nothing_lands(site, &twice, ERROR_INVALID);
    assert_nothing_lands(site, &altered, ERROR_INVALID);
    assert_nothing_lands(site, &root, ERROR_INVALID);
}

static void both_ways_of_renaming_swap_and_never_overwrite(void **state)
{
    struct site *site = *state;
    int root = workspace_layout(site->workspace)->roots[0].fd;
    bool (*const ways[])(int, const char *, int, const char *, enum renaming) = {beneath_rename,
                                                                                 beneath_rename_stepwise};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        site_run(site, "printf 1 > a; printf 2 > b");
        assert_false(ways[i](root, "a", root, "b", RENAME_TO_VACANT));
        assert_true(ways[i](root, "a", root, "b", RENAME_SWAPPING));
        assert_true(ways[i](root, "b", root, "c", RENAME_TO_VACANT));
        site_run(site, "test $(cat *) = 21; rm a c");
    }
}

static void a_stored_copy_is_checked_and_stays_where_it_is(void **state)
{
    struct site *site = *state;
    AUTO_CHANGES struct changes changes = {0};
    struct change *change = propose(site, &changes, "file", NODE_FILE, NULL);
    change->source = string_format("%s/stored", site->top);
    change->after = (struct node){.kind = NODE_FILE, .mode = 0666, .size = 4, .digest = digest_of(VIEW("good"))};
    site_run(site, "printf evil > ../stored");
    assert_nothing_lands(site, &changes, ERROR_INVALID);
    site_run(site, "rm ../stored; mkfifo ../stored");
    assert_nothing_lands(site, &changes, ERROR_INVALID);
    site_run(site, "rm ../stored; printf good > ../stored");
    assert_ok(land(site, &changes), &site->err);
    site_run(site, "cmp file ../stored; test ! file -ef ../stored");
    assert_mode(site, "file", 0666);
}

static void a_file_too_large_to_hash_is_known_by_its_identity(void **state)
{
    struct site *site = *state;
    site_run(site, "dd if=/dev/null of=huge bs=1048576 seek=300 2>/dev/null");
    AUTO_CHANGES struct changes stale = {0};
    AUTO_CHANGES struct changes fresh = {0};
    assert_string_equal(propose(site, &stale, "huge", NODE_ABSENT, NULL)->before.digest.hex, "");
    site_run(site, "echo more >> huge");
    assert_nothing_lands(site, &stale, ERROR_STALE);
    propose(site, &fresh, "huge", NODE_FILE, "small");
    assert_ok(land(site, &fresh), &site->err);
    site_run(site, NO_LEFTOVERS "test $(cat huge) = small; test ! -e ../keep");
}

static void only_wanted_content_is_kept(void **state)
{
    struct site *site = *state;
    site_run(site, "printf four > wanted; printf no > unwanted");
    AUTO_CHANGES struct changes changes = {0};
    propose(site, &changes, "wanted", NODE_ABSENT, NULL);
    propose(site, &changes, "unwanted", NODE_ABSENT, NULL)->unkept = true;
    assert_ok(land(site, &changes), &site->err);
    site_run(site, "test -z \"$(ls)\"; test $(cat ../keep/*) = four");
}

static void a_spoilt_copy_is_not_taken_for_the_old_content(void **state)
{
    struct site *site = *state;
    site_run(site, "printf four > file; mkdir ../keep; printf junk > ../keep/$(sha256sum file | cut -c-64)");
    AUTO_CHANGES struct changes changes = {0};
    propose(site, &changes, "file", NODE_ABSENT, NULL);
    assert_ok(land(site, &changes), &site->err);
    site_run(site, "test $(cat ../keep/*) = four");
}

static void a_file_that_is_open_for_writing_stays_and_one_that_is_read_does_not(void **state)
{
    struct site *site = *state;
    site_run(site, "printf old > file");
    AUTO_CHANGES struct changes changes = {0};
    propose(site, &changes, "file", NODE_FILE, "new");
    int root = workspace_layout(site->workspace)->roots[0].fd;
    AUTO_FD int reader = openat(root, "file", O_RDONLY | O_CLOEXEC);
    AUTO_FD int writer = openat(root, "file", O_RDWR | O_CLOEXEC);
    assert_nothing_lands(site, &changes, ERROR_STALE);
    /* The way that serves where the kernel gives no lease. */
    struct stat status;
    assert_int_equal(fstat(reader, &status), 0);
    for (int open = 1; open >= 0; open--) {
        struct map written = {0};
        holders_list_open(&written, true);
        assert_int_equal(holders_include(&written, &status), open);
        map_free(&written, NULL);
        fd_close(&writer);
    }
    assert_ok(land(site, &changes), &site->err);
}

/* Only root can make a file of another user's. It then acts as a third one. */
static void another_users_file_stays_theirs_or_is_known_to_change_hands(void **state)
{
    enum { OTHER = 33, ACTOR = 65534 };
    struct site *site = *state;
    if (geteuid() != 0)
        skip();
    site_run(site,
             "chmod 777 . ..; for f in shared theirs gone read; do printf old > $f; done; chmod 666 shared gone read; "
             "chown 33:33 shared theirs gone read");
    AUTO_CHANGES struct changes changes = {0};
    propose(site, &changes, "shared", NODE_FILE, "new");
    propose(site, &changes, "theirs", NODE_FILE, "new");
    propose(site, &changes, "gone", NODE_ABSENT, NULL);
    propose(site, &changes, "read", NODE_FILE, "new");
    AUTO_FD int reader = openat(workspace_layout(site->workspace)->roots[0].fd, "read", O_RDONLY | O_CLOEXEC);
    assert_int_equal(seteuid(ACTOR), 0);
    workspace_find_use(site->workspace, &changes);
    bool landed = land(site, &changes);
    assert_int_equal(seteuid(0), 0);
    assert_ok(landed, &site->err);
    assert_true(!changes.items[0].use.foreign && changes.items[1].use.foreign && changes.items[2].use.foreign);
    struct stat status;
    assert_int_equal(fstatat(workspace_layout(site->workspace)->roots[0].fd, "shared", &status, 0), 0);
    char text[4] = "";
    assert_int_equal(read(reader, text, 3), 3);
    assert_string_equal(text, "old");
    assert_true(status.st_uid == OTHER && status.st_gid == OTHER);
    site_run(site, NO_LEFTOVERS "test $(cat shared) = new; test $(cat ../keep/*) = old");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(a_new_file_gets_its_parents_and_the_umask),
        SITE_TEST(a_replaced_file_keeps_its_mode),
        SITE_TEST(old_content_is_kept_by_digest),
        SITE_TEST(an_edit_meanwhile_is_stale_and_a_touch_is_not),
        SITE_TEST(an_edit_between_check_and_commit_is_not_lost),
        SITE_TEST(a_failed_write_leaves_the_old_content),
        SITE_TEST(nothing_lands_if_old_content_cannot_be_kept),
        SITE_TEST(files_links_and_folders_replace_one_another),
        SITE_TEST(a_late_failure_takes_back_every_earlier_step),
        SITE_TEST(a_folder_that_gained_a_file_is_not_removed),
        SITE_TEST(nothing_is_written_through_a_link),
        SITE_TEST(other_names_of_a_replaced_file_keep_their_content),
        SITE_TEST(a_stored_copy_is_checked_and_stays_where_it_is),
        SITE_TEST(a_file_too_large_to_hash_is_known_by_its_identity),
        SITE_TEST(only_wanted_content_is_kept),
        SITE_TEST(a_spoilt_copy_is_not_taken_for_the_old_content),
        SITE_TEST(a_file_that_is_open_for_writing_stays_and_one_that_is_read_does_not),
        SITE_TEST(another_users_file_stays_theirs_or_is_known_to_change_hands),
        SITE_TEST(a_malformed_action_is_refused),
        SITE_TEST(both_ways_of_renaming_swap_and_never_overwrite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
