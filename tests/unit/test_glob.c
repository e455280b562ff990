#include "core/decide/policy/glob.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "support/check.h"

#include <stdlib.h>
#include <sys/wait.h>

static bool covers(const char *pattern, const char *path)
{
    AUTO_GLOBS struct globs globs = {0};
    struct error err = {0};
    assert_ok(globs_add(&globs, view_of(pattern), false, &err), &err);
    return globs_cover(&globs, view_of(path), false) != NULL;
}

static void patterns_mean_what_people_expect(void **state)
{
    static const struct {
        const char *pattern;
        const char *path;
        bool covered;
    } cases[] = {
        {"**/.env*", ".env", true},       {"**/.env*", "a/b/.env.local", true}, {"secrets/**", "secrets/a/b", true},
        {"secrets/**", "secrets", false}, {"secrets/**", "a/secrets/b", false}, {"secrets", "a/secrets/b", true},
        {"build/", "build", false},       {"build/", "build/x", true},          {"./key", "key", true},
        {"./key", "a/key", false},        {"*.{pem,key}", "a/b.key", true},     {"*.{pem,key}", "b.c", false},
        {"{a,b/{c,d}}/x", "b/d/x", true}, {"\\{a,b\\}", "{a,b}", true},         {"{name}", "{name}", true},
        {"a/*", "a/new\nline", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (covers(cases[i].pattern, cases[i].path) != cases[i].covered)
            fail_msg("%s on %s", cases[i].pattern, cases[i].path);
}

static void a_pattern_that_could_never_match_is_an_error(void **state)
{
    static const char *const bad[] = {"",         " ",
                                      "!",        "/",
                                      "a[",       "[[:nope:]]",
                                      "a\\",      "../x",
                                      "a//b",     "secrets\\key",
                                      "{a,..}/x", "{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        AUTO_GLOBS struct globs globs = {0};
        struct error err = {0};
        if (globs_add(&globs, view_of(bad[i]), false, &err))
            fail_msg("accepted \"%s\"", bad[i]);
        assert_contains(err.message, "bad pattern");
        assert_int_equal(globs.count, 0);
    }
}

static void many_stars_do_not_take_exponential_time(void **state)
{
    AUTO_BUF struct buf pattern = {0};
    AUTO_BUF struct buf path = {0};
    for (int i = 0; i < 40; i++) {
        buf_append_string(&pattern, "**/*a*a*a*a*a*a*a/");
        buf_append_string(&path, "aaaaaaaaaaaaaaaaaaaaaaaa/aaaaaaaaaaaaaaaaaaaaaaaa/");
    }
    buf_append_string(&pattern, "b/x");
    buf_append_string(&path, "x");
    assert_false(covers(buf_string(&pattern), buf_string(&path)));
}

static void a_folder_is_wholly_covered_only_without_an_exception(void **state)
{
    AUTO_GLOBS struct globs globs = {0};
    globs_add_lines(&globs, VIEW("\xef\xbb\xbf"
                                 "a/**\r\n# b/**\r\nc/*\r\n!c/keep\r\nd/*.c\r\n"));
    assert_string_equal(globs_cover_content(&globs, VIEW("a")), "a/**");
    assert_null(globs_cover_content(&globs, VIEW("b")));
    assert_null(globs_cover_content(&globs, VIEW("c")));
    assert_null(globs_cover_content(&globs, VIEW("d")));
    assert_true(globs_reach_below(&globs, VIEW("d")));
    assert_false(globs_reach_below(&globs, VIEW("d/e")));
}

static void generate_pattern(struct buf *out, uint64_t *seed)
{
    static const char *const pieces[] = {"a",    "b",    "a",    "b",     "*",   "*",           "?",
                                         "[ab]", "[!a]", "[^b]", "[a-c]", ".c",  "[[:alpha:]]", "[]a]",
                                         "[a-]", "\\a",  "\\*",  " ",     "\\ ", "[",           "#"};
    buf_append_string(out, seeded_below(seed, 4) ? "" : "!");
    buf_append_string(out, seeded_below(seed, 4) ? "" : "/");
    for (size_t parts = 1 + seeded_below(seed, 3); parts--;) {
        if (!seeded_below(seed, 5))
            buf_append_string(out, "**");
        else
            for (size_t count = 1 + !seeded_below(seed, 3); count--;)
                buf_append_string(out, pieces[seeded_below(seed, COUNT_OF(pieces))]);
        buf_append_string(out, parts || !seeded_below(seed, 5) ? "/" : "");
    }
    buf_append_string(out, seeded_below(seed, 5) ? "\n" : "\r\n");
}

/* Asks git which of the paths in the file `asked` it ignores. */
static void ask_git(struct buf *ignored, char *folder)
{
    char *arguments[] = {"sh", "-c", "cd \"$0\" && git init -q && git check-ignore --stdin <asked >ignored", folder,
                         NULL};
    AUTO_FREE char *search = string_format("PATH=%s", getenv("PATH"));
    char *environment[] = {search, "GIT_CONFIG_NOSYSTEM=1", NULL};
    struct spawn spawn = {.path = "/bin/sh",
                          .arguments = arguments,
                          .environment = environment,
                          .fds = (int[]){-1, -1, 2},
                          .fd_count = 3};
    struct error err = {0};
    pid_t pid = 0;
    int status = -1;
    assert_ok(process_spawn(&pid, &spawn, &err), &err);
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_equal(status, 0);
    AUTO_FREE char *path = string_format("%s/ignored", folder);
    assert_ok(file_read(ignored, path, MIB(16), &err), &err);
}

static void generated_ignore_files_agree_with_git(void **state)
{
    enum { FILES = 600, PATHS = 30 };
    static const char *const names[] = {"a", "b", "c", "ab", "ba", "a.c", "*", "a ", "]", "-", "#"};
    AUTO_SCRATCH char *folder = scratch_new();
    AUTO_BUF struct buf asked = {0};
    AUTO_BUF struct buf ours = {0};
    uint64_t seed = 1;
    for (int file = 0; file < FILES; file++) {
        AUTO_BUF struct buf lines = {0};
        AUTO_GLOBS struct globs globs = {0};
        for (size_t count = 1 + seeded_below(&seed, 5); count--;)
            generate_pattern(&lines, &seed);
        globs_add_lines(&globs, buf_view(&lines));
        AUTO_FREE char *name = string_format("%d/.gitignore", file);
        scratch_write(folder, name, buf_view(&lines));
        for (int i = 0; i < PATHS; i++) {
            AUTO_BUF struct buf path = {0};
            for (size_t depth = 1 + seeded_below(&seed, 4); depth--;)
                buf_format(&path, "%s%s", names[seeded_below(&seed, seeded_below(&seed, 2) ? 2 : COUNT_OF(names))],
                           depth ? "/" : "");
            buf_format(&asked, "%d/%s\n", file, buf_string(&path));
            if (globs_cover(&globs, buf_view(&path), false))
                buf_format(&ours, "%d/%s\n", file, buf_string(&path));
        }
    }
    scratch_write(folder, "asked", buf_view(&asked));
    AUTO_BUF struct buf theirs = {0};
    ask_git(&theirs, folder);
    assert_in_range(view_count_byte(buf_view(&theirs), '\n'), FILES * PATHS / 10, FILES * PATHS * 9 / 10);
    struct view our_rest = buf_view(&ours);
    struct view their_rest = buf_view(&theirs);
    struct view our_line;
    struct view their_line;
    while (view_split(&our_rest, '\n', &our_line) && view_split(&their_rest, '\n', &their_line))
        if (!view_equal(our_line, their_line))
            fail_msg("ours: %.*s; git's: %.*s", VIEW_ARGS(our_line), VIEW_ARGS(their_line));
    assert_int_equal(ours.len, theirs.len);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_mean_what_people_expect),
        cmocka_unit_test(a_pattern_that_could_never_match_is_an_error),
        cmocka_unit_test(many_stars_do_not_take_exponential_time),
        cmocka_unit_test(a_folder_is_wholly_covered_only_without_an_exception),
        cmocka_unit_test(generated_ignore_files_agree_with_git),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
