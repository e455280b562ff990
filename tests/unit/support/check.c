#include "support/check.h"

#include "core/os/file.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* cmocka answers a crash or a failed assertion by going on to the next test. A forked child that did so would run the
 * rest of the program again, and so would each of its children: the number of processes doubles with every test. */
static void die_on_failure(void)
{
    static const int caught[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS};
    for (size_t i = 0; i < COUNT_OF(caught); i++)
        (void)signal(caught[i], SIG_DFL);
    setenv("CMOCKA_TEST_ABORT", "1", 1);
}

__attribute__((constructor)) static void guard_children(void)
{
    if (pthread_atfork(NULL, NULL, die_on_failure) != 0)
        abort();
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" is not in \"%s\"\n", part, text ? text : "(null)");
    _fail(file, line);
}

void check_ok(bool succeeded, const struct error *err, const char *file, int line)
{
    if (succeeded)
        return;
    print_error("%s\n", err->message);
    _fail(file, line);
}

size_t seeded_below(uint64_t *seed, size_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*seed >> 33) % bound;
}

char *scratch_new(void)
{
    const char *parent = getenv("TMPDIR");
    AUTO_FREE char *pattern = string_format("%s/holdfast-unit-XXXXXX", parent ? parent : "/tmp");
    assert_non_null(mkdtemp(pattern));
    return realpath(pattern, NULL);
}

void scratch_remove(char **folder)
{
    struct error err = {0};
    assert_ok(!*folder || tree_remove(AT_FDCWD, *folder, &err), &err);
    free(*folder);
    *folder = NULL;
}

void scratch_write(const char *folder, const char *name, struct view content)
{
    struct error err = {0};
    AUTO_FREE char *path = string_format("%s/%s", folder, name);
    AUTO_FREE char *parent = view_copy((struct view){path, (size_t)(strrchr(path, '/') - path)});
    assert_ok(folder_create(parent, &err) && file_replace(path, content, 0644, &err), &err);
}
