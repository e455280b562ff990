/* The patch parser and applier, on text alone. */
#include "support/check.h"
#include "tools/builtin/patch.h"

#include <string.h>

#define NAMES "--- a/f\n+++ b/f\n"
#define ENVELOPE(hunks) "*** Begin Patch\n*** Update File: f\n" hunks "*** End Patch\n"

static const struct {
    const char *before;
    const char *patch;
    const char *after; /* or, after a "!", part of the error */
} cases[] = {
    {"a\nb\nc\n", NAMES "@@ -90,7 +90,1 @@\n a\n-b\n+B\n", "a\nB\nc\n"},
    {"x\ny\nx\n", NAMES "@@ -3 +3 @@\n-x\n+z\n", "x\ny\nz\n"},
    {"x\ny\nx\n", NAMES "@@ -2 +2 @@\n-x\n+z\n", "!both at line 1 and at line 3"},
    {"x\ny\nx\n", ENVELOPE("@@ y\n-x\n+z\n"), "x\ny\nz\n"},
    {"x\ny\nx\n", ENVELOPE("@@ absent\n-x\n+z\n"), "!both at line"},
    {"y\nx\ny\nx\n", ENVELOPE("@@ y\n-x\n+z\n"), "!both at line"},
    {"x\ny\nx\n", ENVELOPE("-x\n+z\n*** End of File\n"), "x\ny\nz\n"},
    {"a\nb\n", NAMES "@@ -1,0 +2 @@\n+z\n", "!no context"},
    {"a\nb\n", NAMES "@@\n-b\n+B\n@@\n-a\n+A\n", "!file's order"},
    {"a\r\nb\r\nc\n", NAMES "@@\n a\n-b\n+B\n+C\n c\n", "a\r\nB\r\nC\r\nc\n"},
    {"a \n\nb", "```diff\n" NAMES "@@\n a\n\n b\n+c\n\n```\n", "a \n\nb\nc"},
    {"a", NAMES "@@\n-a\n\\ No newline at end of file\n+a\n", "a\n"},
    {"a\n", NAMES "@@\n-a\n+a\n\\ No newline at end of file\n", "a"},
    {"-- a\nb\n", NAMES "@@ -1 +1 @@\n--- a\n+++ z\n@@ -2 +2 @@\n-b\n+B\n", "++ z\nB\n"},
    {"\ta\n", NAMES "@@\n-    a\n+b\n", "!not found"},
    {"a\n", NAMES "@@\na\n+b\n", "!line 4 of the patch"},
    {"a\n", "*** Begin Patch\n*** Update File: f\n-a\n", "!cut short"},
    {"a\n", "diff --git a/f b/f\nnew file mode 120000\n", "!link"},
    {"a\n", "hello", "!names no file"},
};

static bool apply(struct buf *out, struct view before, struct view text, struct error *err)
{
    AUTO_PATCH struct patch patch = {0};
    AUTO_BUF struct buf advice = {0};
    return patch_parse(&patch, text, err) && patch_apply(out, &advice, &patch.files[0], before, err);
}

static void a_hunk_applies_in_one_place_or_says_why_not(void **state)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUF struct buf out = {0};
        struct error err = {0};
        bool applied = apply(&out, view_of(cases[i].before), view_of(cases[i].patch), &err);
        if (*cases[i].after == '!') {
            assert_false(applied);
            assert_contains(err.message, cases[i].after + 1);
        } else {
            assert_ok(applied, &err);
            assert_string_equal(buf_string(&out), cases[i].after);
        }
    }
}

static void a_damaged_patch_applies_or_gives_a_reason(void **state)
{
    static const char bytes[] = "\n\r +-@*\\\"0\xff";
    uint64_t seed = 5;
    size_t applied = 0;
    for (int round = 0; round < 20000; round++) {
        size_t i = seeded_below(&seed, COUNT_OF(cases));
        AUTO_FREE char *text = string_copy(cases[i].patch);
        size_t length = strlen(text);
        text[seeded_below(&seed, length)] = bytes[seeded_below(&seed, sizeof bytes)];
        AUTO_BUF struct buf out = {0};
        struct error err = {0};
        if (apply(&out, view_of(cases[i].before), (struct view){text, length - seeded_below(&seed, 4)}, &err))
            applied++;
        else
            assert_true(*err.message);
    }
    assert_true(applied > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hunk_applies_in_one_place_or_says_why_not),
        cmocka_unit_test(a_damaged_patch_applies_or_gives_a_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
