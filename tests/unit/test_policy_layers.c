#include "core/decide/policy/contents.h"
#include "core/store/layers.h"
#include "sandbox/tree/rules/guarded_paths.h"
#include "sandbox/tree/rules/own_paths.h"
#include "support/layers.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct world {
    char *top;
    struct strings paths;
    struct folders folders;
    struct layout layout;
    struct policy *policy;
    struct error err;
};

#define WORLD(name) CLEANUP(world_free) struct world name = world_new()

static char *at(struct world *world, const char *name)
{
    strings_take(&world->paths, string_format("%s/%s", world->top, name));
    return world->paths.items[world->paths.count - 1];
}

static struct world world_new(void)
{
    struct world world = {.top = scratch_new(), .policy = policy_new()};
    world.folders = (struct folders){.home = at(&world, "home"),
                                     .config = at(&world, "config/holdfast"),
                                     .state = at(&world, "work/state/holdfast")};
    world.layout = (struct layout){
        .roots = {{at(&world, "work"), "", -1, 0}}, .root_count = 1, .start = "a/b", .repository = true};
    scratch_write(world.top, "work/a/b/file", VIEW(""));
    return world;
}

static void world_free(struct world *world)
{
    policy_free(world->policy);
    strings_free(&world->paths);
    scratch_remove(&world->top);
}

static bool load(struct world *world, const char *flag)
{
    AUTO_STRINGS struct strings extra = {0};
    if (flag)
        strings_add(&extra, at(world, flag));
    return layers_load(world->policy, &world->folders, &world->layout, &extra, &world->err);
}

static void layers_load_from_the_root_down_to_the_start(void **state)
{
    static const char *const found[] = {"config/holdfast/policy.json", "work/holdfast.policy.json",
                                        "work/dvalin.policy.json",     "work/a/holdfast.policy.json",
                                        "work/a/b/dvalin.policy.json", "flag.json"};
    WORLD(world);
    for (size_t i = 0; i < COUNT_OF(found); i++)
        scratch_write(world.top, found[i], VIEW("{}"));
    scratch_write(world.top, "holdfast.policy.json", VIEW("above the root"));
    scratch_write(world.top, "work/a/b/c/holdfast.policy.json", VIEW("below the start"));
    assert_ok(load(&world, "flag.json"), &world.err);
    AUTO_STRINGS struct strings files = {0};
    policy_list_files(&files, world.policy);
    size_t first = files.count && string_starts(files.items[0], "/etc/");
    assert_int_equal(files.count - first, COUNT_OF(found));
    for (size_t i = 0; i < COUNT_OF(found); i++)
        assert_string_equal(files.items[first + i], at(&world, found[i]));
}

static void a_policy_that_cannot_be_read_is_not_taken_for_absent(void **state)
{
    WORLD(world);
    const char *path = at(&world, "work/holdfast.policy.json");
    assert_ok(load(&world, NULL), &world.err);
    assert_false(load(&world, "missing.json"));
    assert_contains(world.err.message, "missing.json");
    assert_int_equal(symlink("nowhere", path), 0);
    assert_false(load(&world, NULL));
    assert_int_equal(unlink(path) | mkfifo(path, 0600), 0);
    assert_false(load(&world, NULL));
    assert_int_equal(world.err.kind, ERROR_DENIED);
}

static void a_machine_policy_that_others_can_write_is_refused(void **state)
{
    WORLD(world);
    scratch_write(world.top, "etc/policy.json", VIEW("{}"));
    const char *path = at(&world, "etc/policy.json");
    assert_int_equal(chmod(path, 0664), 0);
    assert_false(layers_load_machine(world.policy, path, &world.err));
    assert_contains(world.err.message, "others than root");
    assert_int_equal(chmod(path, 0644) | chmod(at(&world, "etc"), 0777), 0);
    assert_false(layers_load_machine(world.policy, path, &world.err));
    assert_int_equal(chmod(at(&world, "etc"), 0755), 0);
    assert_int_equal(layers_load_machine(world.policy, path, &world.err), geteuid() == 0);
    /* Root's file passes the check on any machine, and then fails only for what it holds. */
    assert_false(layers_load_machine(world.policy, "/etc/passwd", &world.err));
    assert_contains(world.err.message, "invalid policy");
}

static void this_machines_paths_get_their_classes(void **state)
{
    static const struct {
        const char *name;
        enum path_class class;
    } cases[] = {
        {"state/holdfast/key", PATH_DENIED}, {"ci/real.json", PATH_SEALED},   {"flag.json", PATH_SEALED},
        {"new/bin/ls", PATH_GUARDED},        {"relative/ls", PATH_GUARDED},   {"my hooks/pre-push", PATH_GUARDED},
        {"shared.cfg", PATH_GUARDED},        {"scripts/check", PATH_GUARDED}, {"scripts/other", PATH_ORDINARY},
        {"module/x", PATH_ORDINARY},         {"a/b/file", PATH_ORDINARY},     {"top", PATH_ORDINARY},
        {".git/index", PATH_ORDINARY},
    };
    WORLD(world);
    scratch_write(world.top, "work/ci/real.json", VIEW("{}"));
    scratch_write(world.top, "work/scripts/check", VIEW(""));
    scratch_write(world.top, "work/.git/hooks/x.sample", VIEW(""));
    scratch_write(world.top, "work/.git/config",
                  VIEW("[include]\n\tpath = ../shared.cfg\n[submodule \"m\"]\npath = ../module\n"));
    scratch_write(world.top, "work/shared.cfg",
                  VIEW("[core] hooksPath = \"my hooks\" ; why\r\n[include]\npath=shared.cfg\n"));
    assert_int_equal(symlink("ci/real.json", at(&world, "work/flag.json")), 0);
    assert_int_equal(symlink("../../scripts/check", at(&world, "work/.git/hooks/pre-commit")), 0);
    AUTO_FREE char *search = string_format("/usr/bin:%s/:./relative", at(&world, "work/new/bin"));
    assert_int_equal(setenv("PATH", search, 1), 0);
    assert_ok(load(&world, "work/flag.json"), &world.err);
    CLEANUP(path_rules_free) struct path_rules rules = {.policy = world.policy};
    own_paths_protect(&rules, &(struct own_config){0}, &world.folders, &world.layout);
    guarded_paths_protect(&rules, &world.folders, &world.layout);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (path_classify(&rules, cases[i].name, false, NULL) != cases[i].class)
            fail_msg("wrong class for %s", cases[i].name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_load_from_the_root_down_to_the_start),
        cmocka_unit_test(a_policy_that_cannot_be_read_is_not_taken_for_absent),
        cmocka_unit_test(a_machine_policy_that_others_can_write_is_refused),
        cmocka_unit_test(this_machines_paths_get_their_classes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
