/* Commands on the real overlay, and what is harvested from them. */
#include "core/os/file.h"
#include "core/os/loop.h"
#include "sandbox/launch/backend.h"
#include "sandbox/plan/route.h"
#include "sandbox/tree/harvest/harvest.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/land.h"
#include "support/launching.h"
#include "support/site.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct world {
    struct site *site;
    char *scratch;
    struct sandbox_setup setup;
    struct sandbox *sandbox;
    const char *meanwhile; /* a script that runs outside once the command has printed something */
    struct process *process;
    struct buf output;
    struct buf summary;
    struct ending ending;
    struct harvested harvested;
    struct scans *scans;
    bool ended;
};

static int set_up(void **state)
{
    struct world *world = memory_new(1, sizeof *world);
    site_set_up(state);
    struct site *site = world->site = *state;
    *state = world;
    world->scratch = route_join(site->top, "scratch, with:marks");
    assert_true(folder_create(world->scratch, NULL));
    site_run(site,
             "mkdir -p src/deep .git; echo a >a; echo b >src/b; echo c >src/deep/c; ln -s a link; echo i >.git/i");
    world->setup = (struct sandbox_setup){.layout = site_reopen(site, "work"),
                                          .helpers = HELPERS_FOLDER,
                                          .scratch = world->scratch,
                                          .caches = world->scratch};
    assert_ok(loop_open(&world->setup.loop, &site->err), &site->err);
    world->scans = scans_new(NULL, world->setup.layout, &site->rules);
    world->sandbox = sandbox_backend->open(&world->setup);
    return 0;
}

static int tear_down(void **state)
{
    struct world *world = *state;
    sandbox_backend->close(world->sandbox);
    loop_close(world->setup.loop);
    changes_free(&world->harvested.changes);
    buf_free(&world->output);
    buf_free(&world->summary);
    scans_free(world->scans);
    free(world->scratch);
    *state = world->site;
    free(world);
    return site_tear_down(state);
}

static void on_output(void *context, int stream, struct view bytes)
{
    struct world *world = context;
    buf_append(&world->output, bytes);
    if (!world->meanwhile)
        return;
    site_run(world->site, world->meanwhile);
    world->meanwhile = NULL;
    supervisor_stop(world->process);
}

static void on_ended(void *context, struct ending *ending)
{
    struct world *world = context;
    world->harvested = (struct harvested){0};
    harvest_overlay(&world->harvested, scans_overlay(world->scans, 1),
                    &(struct harvest_setup){.layout = world->setup.layout, .hangup = -1});
    for (size_t i = 0; i < world->harvested.changes.count; i++) {
        const struct change *change = &world->harvested.changes.items[i];
        const char *sign = change->before.kind == NODE_ABSENT ? "+" : "~";
        static const char *const clashes[] = {"", "(created)", "(changed)", "(removed)"};
        buf_format(&world->summary, "%s%s%s ", change->after.kind == NODE_ABSENT ? "-" : sign, change->place.name,
                   clashes[change->clash]);
    }
    world->ending = *ending;
    world->ended = true;
}

static void await(struct world *world)
{
    for (world->ended = false; !world->ended;)
        loop_turn(world->setup.loop);
}

static const char *run(struct world *world, const char *command)
{
    scans_release(world->scans, 1);
    scans_remove_layers(world->scans);
    changes_free(&world->harvested.changes);
    buf_free(&world->output);
    buf_free(&world->summary);
    const struct launch launch = {.command = command, .access = ACCESS_OVERLAY};
    const struct process_handlers handlers = {.output = on_output, .ended = on_ended};
    struct error err;
    world->process =
        launching_start(world->scans, 1, &world->setup, world->sandbox,
                        (struct launch_request){.launch = &launch, .handlers = handlers, .context = world}, &err);
    assert_ok(world->process != NULL, &err);
    await(world);
    assert_ok(world->ending.outcome != OUTCOME_NOT_RUN, &world->ending.failure);
    return buf_string(&world->summary);
}

static void land(struct world *world)
{
    struct site *site = world->site;
    const struct landing_setup setup = {.journals = world->scratch};
    assert_ok(workspace_land(site->workspace, &world->harvested.changes, &setup, &site->err), &site->err);
}

static void assert_unlandable(const struct world *world, enum error_kind kind, const char *words)
{
    assert_int_equal(world->harvested.changes.count, 0);
    if (world->harvested.unlandable.kind != kind || !strstr(world->harvested.unlandable.message, words))
        fail_msg("expected \"%s\" in \"%s\"", words, world->harvested.unlandable.message);
}

static void test_changes_are_exact_and_real_only_once_landed(void **state)
{
    struct world *world = *state;
    assert_string_equal(
        run(world, "echo new >a; chmod +x src/b; rm -r src/deep; ln -sfn /etc link; mkdir e; : >.git/j"),
        "+.git/j ~a +e ~link ~src/b -src/deep -src/deep/c ");
    site_run(world->site, "grep -qx a a && test -f src/deep/c && test ! -e e && test ! -x src/b");
    land(world);
    site_run(world->site, "grep -qx new a && test ! -e src/deep -a -d e -a -x src/b -a $(readlink link) = /etc");
}

static void test_replaced_folders_are_expanded_against_the_real_tree(void **state)
{
    struct world *world = *state;
    assert_string_equal(run(world, "rm -r src; mkdir -p src/deep; echo n >src/n"), "-src/b -src/deep/c +src/n ");
    assert_string_equal(run(world, "rm -r src a; ln -s /etc src; mkdir a; : >a/f"),
                        "~a +a/f ~src -src/b -src/deep -src/deep/c ");
    land(world);
    site_run(world->site, "test -L src -a -f a/f");
}

static void test_a_copy_up_is_no_change_and_a_later_time_counts_outside_git(void **state)
{
    struct world *world = *state;
    assert_string_equal(run(world, ": >>a; : >src/t; rm src/t; touch -d 2001-01-01 .git/i"), "");
    assert_string_equal(run(world, "touch -d @1000 a"), "");
    assert_string_equal(run(world, "touch -d @2100000000 a"), "~a ");
    assert_true(node_same_content(&world->harvested.changes.items[0].before, &world->harvested.changes.items[0].after));
    assert_int_equal(world->harvested.changes.items[0].modified.tv_sec, 2100000000);
}

static void test_odd_files_are_disarmed_or_left_out(void **state)
{
    struct world *world = *state;
    assert_string_equal(run(world, "mkfifo p; echo s >s; chmod 4755 s; mkdir z; echo f >z/f; chmod 0 z/f z; "
                                   "echo h >h; ln h i; : >$'\\xff'"),
                        "+h +i +s +z +z/f +\xff ");
    assert_non_null(strstr(world->harvested.left_out, "FIFO, socket or device p"));
    assert_non_null(strstr(world->harvested.left_out, "mode of s"));
    land(world);
    site_run(world->site,
             "test ! -e p -a -x s -a ! -u s -a ! h -ef i && grep -qx f z/f && test -f \"$(printf '\\377')\"");
}

static void test_caps_refuse_the_whole_transaction(void **state)
{
    struct world *world = *state;
    run(world, "echo x >a; truncate -s 1T huge");
    assert_unlandable(world, ERROR_LIMIT, "huge");
    run(world, "mkdir -p $(printf 'd/%.0s' {1..200})");
    assert_unlandable(world, ERROR_LIMIT, "folders deep");
}

static void test_a_masked_file_outlives_its_folder_being_removed(void **state)
{
    struct world *world = *state;
    site_run(world->site, "echo canary >src/.env; mkdir secrets; echo canary >secrets/key");
    assert_string_equal(
        run(world, "cat src/b src/.env secrets/key; echo x >src/.env; mv a src/.env; rm -rf src secrets"),
        "-src/b -src/deep -src/deep/c ");
    assert_true(string_starts(buf_string(&world->output), "b\n"));
    assert_null(strstr(buf_string(&world->output), "canary"));
    site_run(world->site, "rm src/.env; ln -s b src/.env");
    run(world, "rm -rf src");
    assert_unlandable(world, ERROR_DENIED, "src/.env");
}

static void test_what_both_sides_changed_is_a_conflict(void **state)
{
    static const struct {
        const char *inside, *outside, *words;
    } rows[] = {
        {"echo x >a", "echo y >a; touch -d @1 a", "~a(changed) "},
        {"echo x >n", "echo y >n", "~n(created) "},
        {"echo x >n", "rm n", "+n(removed) "},
        {"rm a", "echo z >t; mv t a", "-a(changed) "},
        {"rm -r src", "echo canary >src/deep/.env", "-src -src/b -src/deep -src/deep/.env(created) -src/deep/c "},
    };
    struct world *world = *state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO_FREE char *command = string_format("%s; echo ready; sleep 60", rows[i].inside);
        world->meanwhile = rows[i].outside;
        assert_string_equal(run(world, command), rows[i].words);
    }
    site_run(world->site, "echo just before >a");
    world->meanwhile = "echo y >src/b; : >other; chmod 700 src";
    assert_string_equal(run(world, "echo x >a; : >src/n; echo ready; sleep 60"), "~a +src/n ");
}

static void test_layers_go_when_discarded_or_with_the_next_command_or_at_the_close(void **state)
{
    struct world *world = *state;
    run(world, "mkdir -p z/z; chmod 0 z/z z");
    site_run(world->site, "ls ../scratch* | grep -q layer");
    run(world, "true");
    site_run(world->site, "! ls -d ../scratch*/layer*/*/z && test $(ls ../scratch* | grep -c layer) = 1");
    run(world, ": >kept");
    scans_free(world->scans);
    world->scans = NULL;
    site_run(world->site, "! ls ../scratch* | grep -q layer");
}

static void on_probed(void *context, const struct probe_result *results, size_t count, const struct error *failure)
{
    struct world *world = context;
    assert_ok(!failure, failure);
    buf_free(&world->summary);
    for (size_t i = 0; i < count; i++)
        if (string_equal(results[i].boundary, "transactions") && results[i].refused && results[i].control_passed)
            buf_append_string(&world->summary, results[i].name);
    world->ended = true;
}

static void test_the_tier_is_found_by_trying(void **state)
{
    struct world *world = *state;
    assert_non_null(sandbox_backend->overlay_obstacle(world->sandbox));
    sandbox_backend->probe(world->sandbox, on_probed, world);
    await(world);
    assert_null(sandbox_backend->overlay_obstacle(world->sandbox));
    assert_string_equal(buf_string(&world->summary), "write_through");
}

#define WORLD_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(test_changes_are_exact_and_real_only_once_landed),
        WORLD_TEST(test_replaced_folders_are_expanded_against_the_real_tree),
        WORLD_TEST(test_a_copy_up_is_no_change_and_a_later_time_counts_outside_git),
        WORLD_TEST(test_odd_files_are_disarmed_or_left_out),
        WORLD_TEST(test_caps_refuse_the_whole_transaction),
        WORLD_TEST(test_a_masked_file_outlives_its_folder_being_removed),
        WORLD_TEST(test_what_both_sides_changed_is_a_conflict),
        WORLD_TEST(test_layers_go_when_discarded_or_with_the_next_command_or_at_the_close),
        WORLD_TEST(test_the_tier_is_found_by_trying),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
