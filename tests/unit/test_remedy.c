#include "support/check.h"

#ifdef __linux__
#include "sandbox/launch/linux/remedy.h"

static void each_cause_gets_its_own_remedy(void **state)
{
    static const char *const cases[][3] = {
        {"proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", "share/holdfast/apparmor/holdfast"},
        {"proc/sys/kernel/apparmor_restrict_unprivileged_userns", "0\n", "probably"},
        {"proc/sys/kernel/unprivileged_userns_clone", "0\n", "unprivileged_userns_clone=1"},
        {"proc/sys/user/max_user_namespaces", "0\n", "max_user_namespaces="},
        {"proc/sys/user/max_user_namespaces", "1000\n", "probably"},
        {"proc/sys/kernel/osrelease", "4.4.0-19041-Microsoft\n", "wsl --set-version"},
        {"proc/sys/kernel/osrelease", "6.6.36-microsoft-standard-WSL2\n", "probably"},
        {".dockerenv", "", "This container"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *root = scratch_new();
        scratch_write(root, cases[i][0], view_of(cases[i][1]));
        assert_contains(remedy_for_namespaces(root), cases[i][2]);
        scratch_remove(&root);
    }
}
#else
static void each_cause_gets_its_own_remedy(void **state)
{
    skip();
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_cause_gets_its_own_remedy)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
