/* The Seatbelt profile, read as Seatbelt is documented to read it: the last rule that matches decides. */
#include "support/check.h"

#include "sandbox/launch/seatbelt.h"

#include <stdlib.h>
#include <string.h>

#define PRIVATE "/w/state/run/private"

static void make_plan(struct plan *plan, const char *masked)
{
    plan_add(plan, STEP_TEMPORARY, "/Users/u", NULL);
    plan_add(plan, STEP_WRITE, "/Users/u/.cache", "/w/state/cache");
    plan_add(plan, STEP_READ, PLAN_HELPER_INSIDE, "/libexec/helper");
    plan_add(plan, STEP_TEMPORARY, "/tmp", NULL);
    plan_add(plan, STEP_READ, "/usr", "/usr");
    plan_add(plan, STEP_WRITE, "/w", "/w");
    plan_add(plan, STEP_COVER_FOLDER, "/w/state", NULL);
    plan_add(plan, STEP_SEAL, "/w/.git", NULL);
    plan_add(plan, STEP_MASK_FOLDER, "/w/a/b/secrets", NULL);
    plan_add(plan, STEP_MASK_FILE, masked, NULL);
}

/* Over the plan's rules for `operation`; the fixed ones name no path that these tests use. */
static bool allows(const struct seatbelt *profile, const char *operation, const char *path)
{
    bool allowed = false;
    struct view rest = buf_view(&profile->text);
    for (struct view piece; view_split(&rest, '\n', &piece);) {
        AUTO_FREE char *line = view_copy(piece);
        const char *parameter = strstr(line, "(param \"P");
        if (!parameter || !strstr(line, operation))
            continue;
        const char *value = profile->parameters.items[strtoul(strchr(parameter, 'P') + 1, NULL, 10) * 2 + 1];
        if (strstr(line, "(subpath ") ? path_within(path, value) : string_equal(path, value))
            allowed = string_starts(line, "(allow ");
    }
    return allowed;
}

static void generate(struct seatbelt *profile, const char *masked)
{
    AUTO_PLAN struct plan plan = {0};
    make_plan(&plan, masked);
    seatbelt_generate(profile, &plan, PRIVATE);
}

static void only_what_the_plan_shows_is_read_or_written(void **state)
{
    static const struct {
        const char *path;
        bool read, write;
    } cases[] = {
        {"/w/main.c", true, true},
        {"/w/a/b/other", true, true},
        {"/usr/bin/cc", true, false},
        {"/w/.git/config", true, false},
        {"/w/.env", false, false},
        {"/w/a/b/secrets/key", false, false},
        {"/w/state/audit", false, false},
        {"/w/state/cache/x", true, true},
        {PRIVATE "/tmp/x", true, true},
        {"/Users/u/.ssh/key", false, false},
        {"/Users/u/.cache/x", false, false},
        {"/tmp/x", false, false},
        {"/w2/x", false, false},
        {"/libexec/helper", true, false},
    };
    AUTO_SEATBELT struct seatbelt profile = {0};
    generate(&profile, "/w/.env");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (allows(&profile, "file-read*", cases[i].path) != cases[i].read ||
            allows(&profile, "process-exec*", cases[i].path) != cases[i].read ||
            allows(&profile, "file-write*", cases[i].path) != cases[i].write)
            fail_msg("wrong verdict for %s", cases[i].path);
}

static bool is_fixed(const struct seatbelt *profile, const char *path)
{
    for (size_t i = 0; i < profile->parameters.count; i += 2) {
        AUTO_FREE char *rule =
            string_format("(deny file-write-unlink (literal (param \"%s\")))", profile->parameters.items[i]);
        if (string_equal(profile->parameters.items[i + 1], path) && strstr(buf_string(&profile->text), rule))
            return true;
    }
    return false;
}

static void no_folder_above_a_protected_path_can_be_renamed(void **state)
{
    AUTO_SEATBELT struct seatbelt profile = {0};
    generate(&profile, "/w/.env");
    static const char *const fixed[] = {"/w", "/w/a", "/w/a/b", "/w/.git", "/w/state/cache", PRIVATE};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        assert_true(is_fixed(&profile, fixed[i]));
    assert_false(is_fixed(&profile, "/w/a/b/other"));
}

static void everything_else_is_denied_and_the_network_last(void **state)
{
    AUTO_SEATBELT struct seatbelt profile = {0};
    generate(&profile, "/w/.env");
    const char *text = buf_string(&profile.text);
    assert_true(string_starts(text, "(version 1)\n(deny default)\n"));
    assert_string_equal(strstr(text, "network"), "network*)\n");
    assert_contains(text, "(deny network*)");
    assert_contains(text, "(deny file-link)");
    assert_int_equal(view_count_byte(view_of(text), '('), view_count_byte(view_of(text), ')'));
}

static void no_name_changes_the_text_of_the_profile(void **state)
{
    AUTO_SEATBELT struct seatbelt plain = {0};
    AUTO_SEATBELT struct seatbelt odd = {0};
    const char *name = "/w/x\")))\n(allow default);\\\xff%s";
    generate(&plain, "/w/.env");
    generate(&odd, name);
    assert_string_equal(buf_string(&plain.text), buf_string(&odd.text));
    assert_false(allows(&odd, "file-read*", name));
    assert_true(allows(&plain, "file-read*", name));
}

static void home_and_temporary_files_move_to_the_private_folder(void **state)
{
    AUTO_PLAN struct plan plan = {.folder = string_copy("/w")};
    make_plan(&plan, "/w/.env");
    strings_add(&plan.arguments, PLAN_HELPER_INSIDE);
    strings_add(&plan.environment, "HOME=/Users/u");
    strings_add(&plan.environment, "TMPDIR=/tmp");
    seatbelt_relocate(&plan, PRIVATE);
    assert_string_equal(plan.folder, "/w");
    assert_string_equal(plan.arguments.items[0], "/libexec/helper");
    assert_string_equal(plan.environment.items[0], "HOME=" PRIVATE "/Users/u");
    assert_string_equal(plan.environment.items[1], "TMPDIR=" PRIVATE "/tmp");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_the_plan_shows_is_read_or_written),
        cmocka_unit_test(no_folder_above_a_protected_path_can_be_renamed),
        cmocka_unit_test(everything_else_is_denied_and_the_network_last),
        cmocka_unit_test(no_name_changes_the_text_of_the_profile),
        cmocka_unit_test(home_and_temporary_files_move_to_the_private_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
