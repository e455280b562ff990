/* On-disk spellings. Each test supplies what a volume that ignores case would have found. */
#include "support/check.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/spelling.h"

#include <fcntl.h>
#include <unistd.h>

static void a_name_is_traced_to_its_one_entry_or_refused(void **state)
{
    AUTO_SCRATCH char *scratch = scratch_new();
    scratch_write(scratch, "secrets", VIEW("x"));
    scratch_write(scratch, "other", VIEW("x"));
    AUTO_FD int folder = open(scratch, O_RDONLY | O_CLOEXEC);
    AUTO_BUF struct buf listed = {0};
    struct stat found;
    struct error err;
    assert_int_equal(fstatat(folder, "secrets", &found, 0), 0);
    assert_ok(spelling_find(&listed, folder, "secrets", &found, &err), &err);
    assert_int_equal(listed.len, 0);
    assert_ok(spelling_find(&listed, folder, "SECRETS", &found, &err), &err);
    assert_string_equal(buf_string(&listed), "secrets");

    assert_int_equal(linkat(folder, "secrets", folder, "alias", 0), 0);
    assert_false(spelling_find(&listed, folder, "SECRETS", &found, &err));
    assert_int_equal(err.kind, ERROR_DENIED);
}

static void a_name_is_doubted_when_another_spelling_could_open_it(void **state)
{
    AUTO_SCRATCH char *scratch = scratch_new();
    scratch_write(scratch, "secrets", VIEW("x"));
    AUTO_FD int folder = open(scratch, O_RDONLY | O_CLOEXEC);
    assert_true(spelling_is_doubtful(folder, "SECRETS"));
    assert_true(spelling_is_doubtful(folder, "\u017Fecrets"));
    assert_false(spelling_is_doubtful(folder, "."));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_is_traced_to_its_one_entry_or_refused),
        cmocka_unit_test(a_name_is_doubted_when_another_spelling_could_open_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
