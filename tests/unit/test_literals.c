#include "sandbox/reader/literals.h"
#include "support/site.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void the_longest_required_text_is_chosen(void **state)
{
    static const char *const cases[][2] = {
        {"\\w+_x\\(", "_x( "}, {"colou?r", "colo "},    {"\\b(one|two)\\b", "one two "},
        {"ab(cdef)?", "ab "},  {"(?i)tasking", "ing "}, {"[]ab]cd", "cd "},
        {"one|.", ""},         {"one(?i)two", ""},      {"\\x41bc", ""},
        {"(*ACCEPT)one", ""},  {"(?!one)", ""},         {"aa|bb|cc|dd|ee|ff|gg|hh|ii", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct literals required = literals_required(cases[i][0]);
        AUTO_BUF struct buf text = {0};
        for (size_t item = 0; item < required.count; item++)
            buf_format(&text, "%.*s ", (int)required.items[item].length, required.items[item].bytes);
        assert_string_equal(buf_string(&text), cases[i][1]);
    }
}

static void append_random(struct buf *out, unsigned *seed, const char *const *pieces, size_t count)
{
    buf_truncate(out, 0);
    for (int left = 1 + rand_r(seed) % 7; left; left--)
        buf_append_string(out, pieces[(size_t)rand_r(seed) % count]);
}

static bool holds_one(const struct literals *required, const char *line)
{
    for (size_t i = 0; i < required->count; i++)
        for (const char *at = line; *at; at++)
            if (!(required->caseless ? strncasecmp : strncmp)(at, required->items[i].bytes, required->items[i].length))
                return true;
    return false;
}

static void every_line_that_pcre2_matches_holds_a_literal(void **state)
{
    static const char *const syntax[] = {
        "a",    "b",    "ab",          "ab",    "ba",    "Ab",   "ak",      "sa",   "é",         " ",
        "1",    "|",    "|",           "(",     ")",     "(?:",  "(ab|ba)", "(ab)", "?",         "*",
        "+",    "{0}",  "{0,1}",       "{,1}",  "{ 0 }", "{",    "}",       "[",    "]",         "[^",
        "[ab]", "[]a]", "[[:alpha:]]", ".",     "^",     "$",    "\\",      "\\.",  "\\w",       "\\b",
        "\\Q",  "\\E",  "\\x61",       "\\141", "(?i)",  "(?x)", "(?!",     "(?#",  "(*ACCEPT)",
    };
    static const char *const text[] = {"a",      "a",      "b", "b", "ab", "A", "B", "k",   "s",
                                       "\u212A", "\u017F", "é", " ", "1",  ".", "]", "\xFF"};
    unsigned seed = 1;
    size_t checked = 0;
    AUTO_BUF struct buf body = {0};
    AUTO_BUF struct buf line = {0};
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    for (int round = 0; round < 60000; round++) {
        int cause;
        size_t offset;
        append_random(&body, &seed, syntax, COUNT_OF(syntax));
        AUTO_FREE char *pattern = string_format("%s%s", round % 3 ? "" : "(?i)", buf_string(&body));
        pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                         PCRE2_MULTILINE | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &cause, &offset, NULL);
        struct literals required = code ? literals_required(pattern) : (struct literals){0};
        for (int i = 0; required.count && i < 100; i++) {
            append_random(&line, &seed, text, COUNT_OF(text));
            if (pcre2_match(code, (PCRE2_SPTR)buf_string(&line), line.len, 0, 0, match, NULL) < 0)
                continue;
            checked++;
            if (!holds_one(&required, buf_string(&line)))
                fail_msg("%s matches \"%s\", which holds none of its literals", pattern, buf_string(&line));
        }
        pcre2_code_free(code);
    }
    pcre2_match_data_free(match);
    assert_true(checked > 5000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_longest_required_text_is_chosen),
        cmocka_unit_test(every_line_that_pcre2_matches_holds_a_literal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
