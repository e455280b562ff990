#include "sandbox/plan/plan.h"
#include "sandbox/plan/route.h"
#include "support/check.h"

#include <unistd.h>

static void encode_example(struct buf *bytes)
{
    AUTO_PLAN struct plan plan = {.folder = string_copy("/w"),
                                  .confiner = string_copy("/c"),
                                  .mask_file = string_copy("/f"),
                                  .mask_folder = string_copy("/d")};
    strings_add(&plan.arguments, "/bin/sh");
    strings_add(&plan.arguments, "");
    strings_add(&plan.environment, "A=\n");
    plan_add(&plan, STEP_WRITE, "/w", "/w");
    plan_add(&plan, STEP_MASK_FILE, "/w/\xff\n.key", NULL);
    plan_encode(bytes, &plan);
}

static void a_plan_keeps_every_byte(void **state)
{
    AUTO_BUF struct buf bytes = {0};
    AUTO_PLAN struct plan plan = {0};
    encode_example(&bytes);
    assert_true(plan_decode(&plan, buf_view(&bytes), NULL));
    assert_int_equal(plan.arguments.count, 2);
    assert_string_equal(plan.environment.items[0], "A=\n");
    assert_string_equal(plan.mask_folder, "/d");
    assert_int_equal(plan.steps[1].kind, STEP_MASK_FILE);
    assert_string_equal(plan.steps[1].path, "/w/\xff\n.key");
}

static void a_plan_cut_anywhere_is_refused(void **state)
{
    AUTO_BUF struct buf bytes = {0};
    encode_example(&bytes);
    for (size_t length = 0; length < bytes.len; length++) {
        AUTO_PLAN struct plan plan = {0};
        assert_false(plan_decode(&plan, view_slice(buf_view(&bytes), 0, length), NULL));
    }
}

static void a_route_lists_its_links_and_a_loop_has_none(void **state)
{
    AUTO_SCRATCH char *folder = scratch_new();
    scratch_write(folder, "real/bin/tool", VIEW(""));
    assert_int_equal(chdir(folder), 0);
    assert_false(symlink("real/bin/..", "second") || symlink("second", "first") || symlink("loop", "loop"));
    AUTO_FREE char *path = route_join(folder, "first/./bin//tool");
    AUTO_FREE char *real = route_join(folder, "real/bin/tool");
    AUTO_FREE char *loop = route_join(folder, "loop");
    AUTO_ROUTE struct route route = {0};
    AUTO_ROUTE struct route endless = {0};
    assert_true(route_find(&route, path));
    assert_string_equal(route.real, real);
    assert_int_equal(route.links.count, 2);
    assert_false(route_find(&endless, loop));
}

static void a_shared_prefix_is_not_containment(void **state)
{
    assert_true(path_within("/a/b", "/a") && path_within("/a", "/a") && path_within("/a", "/"));
    assert_false(path_within("/ab", "/a") || path_within("/", "/a"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_keeps_every_byte),
        cmocka_unit_test(a_plan_cut_anywhere_is_refused),
        cmocka_unit_test(a_route_lists_its_links_and_a_loop_has_none),
        cmocka_unit_test(a_shared_prefix_is_not_containment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
