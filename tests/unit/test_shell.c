#include "core/decide/policy/shell.h"
#include "core/decide/policy/shell_quote.h"
#include "support/check.h"

static void check(const char *line, bool understood, const char *expected)
{
    AUTO_STRINGS struct strings commands = {0};
    AUTO_BUF struct buf joined = {0};
    if (shell_split(&commands, view_of(line)) != understood)
        fail_msg("wrongly judged: %s", line);
    strings_join(&joined, &commands, "¦");
    if (expected)
        assert_string_equal(buf_string(&joined), expected);
}

static void lists_and_pipes_give_each_command(void **state)
{
    check("ls  -l&&touch m", true, "ls -l¦touch m");
    check("a; b | c || d & e\n\nf &&\ng;", true, "a¦b¦c¦d¦e¦f¦g");
    check("a # b; c\nd e#f", true, "a¦d e#f");
    check("git show HEAD~1 --format=x", true, "git show HEAD~1 --format=x");
}

static void quotes_are_removed_and_protect_operators(void **state)
{
    check("c'ur'\"l\" \\x", true, "curl x");
    check("echo 'a; $(b)' \"c && \\\"d\\\" \\e *\"", true, "echo a; $(b) c && \"d\" \\e *");
    check("cu\\\nrl x", true, "curl x");
    check("echo ''#; b", true, "echo #¦b");
}

static void all_else_is_not_understood(void **state)
{
    static const char *const lines[] = {"ls $X",     "ls \"$X\"",  "ls > m",  "ls < m",       "ls &> m",  "X=1 ls",
                                        "X+=1 ls",   "ls *",       "ls ?",    "ls [a]",       "ls {a,b}", "ls ~",
                                        "ls a=~",    "(ls)",       "{ ls; }", "! ls",         "ls 'a",    "ls \"a",
                                        "ls \\",     "ls &&",      "| ls",    "ls ;; ls",     "ls |& ls", "f() ls",
                                        "ls $'\\''", "'ls /../x'", "'' ls",   "cat <<E\nx\nE"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        check(lines[i], false, NULL);
    AUTO_STRINGS struct strings commands = {0};
    assert_false(shell_split(&commands, VIEW("ls\0x")));
}

static void nested_commands_are_still_listed_for_denial(void **state)
{
    check("echo $(curl x)", false, "echo¦curl x");
    check("echo `curl x`", false, "echo¦curl x");
    check("echo \"$(a; curl x)\"; b", false, "echo ¦a¦curl x¦¦b");
    check("A=1 2>log curl x", false, "curl x");
    check("if a; then curl x; fi", false, "a¦curl x");
    check("diff <(curl x) y", false, "diff¦curl x¦y");
}

static void a_quoted_word_reads_back_as_itself(void **state)
{
    static const char bytes[] = "ab '\"\\$`;&|<>(){}*?~#=!\n\t\xff";
    uint64_t seed = 2;
    for (int round = 0; round < 2000; round++) {
        char word[8] = {0};
        for (size_t i = seeded_below(&seed, sizeof word); i--;)
            word[i] = bytes[seeded_below(&seed, sizeof bytes - 1)];
        AUTO_BUF struct buf line = {0};
        buf_append_string(&line, "echo ");
        shell_quote(&line, word);
        AUTO_FREE char *expected = string_format("echo %s", word);
        check(buf_string(&line), true, expected);
    }
}

static void only_words_that_need_it_are_quoted(void **state)
{
    static const char *const words[] = {"a/b.c", "--x=1", "X=1", "if", ""};
    AUTO_BUF struct buf line = {0};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        shell_quote(&line, words[i]);
        buf_append_byte(&line, ' ');
    }
    assert_string_equal(buf_string(&line), "a/b.c --x=1 'X=1' 'if' '' ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_and_pipes_give_each_command),
        cmocka_unit_test(quotes_are_removed_and_protect_operators),
        cmocka_unit_test(all_else_is_not_understood),
        cmocka_unit_test(nested_commands_are_still_listed_for_denial),
        cmocka_unit_test(a_quoted_word_reads_back_as_itself),
        cmocka_unit_test(only_words_that_need_it_are_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
