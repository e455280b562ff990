/* The strict validator, and what is read and written behind it. */
#include "support/check.h"

#include "core/base/json.h"
#include "core/base/json_raw.h"
#include "core/base/json_repair.h"

static void assert_written(const cJSON *json, const char *expected)
{
    AUTO_BUF struct buf out = {0};
    json_write(&out, json);
    assert_string_equal(buf_string(&out), expected);
}

static void what_parsers_disagree_on_is_refused_with_the_cause(void **state)
{
    static const char *const cases[][2] = {
        {"\"a\\u0000b\"", "NUL"},
        {"\"\\uZZZZ\"", "invalid escape"},
        {"\"\\ud800\"", "lone surrogate"},
        {"\"\xff\"", "invalid UTF-8"},
        {"\"a\tb\"", "control character"},
        {"{\"a\":1,\"\\u0061\":2}", "\"a\" is repeated"},
        {"{\"a\":{\"b\":1},\"c\":2,\"a\":3}", "\"a\" is repeated"},
        {"01", "invalid number"},
        {"1.", "invalid number"},
        {"{} x", "text follows"},
        {"NaN", "expected a value"},
        {"", "no complete value"},
        {"[1,", "ends too early"},
        {"{\n \"a\": 1,\n}", "line 2, column 8: JSON does not allow a trailing comma"},
        {"{ // why\n}", "comments"},
        {"{'a':1}", "double quotes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err = {0};
        assert_false(json_validate(view_of(cases[i][0]), &err));
        assert_contains(err.message, cases[i][1]);
    }
}

static void nesting_is_limited(void **state)
{
    for (size_t depth = JSON_MAX_DEPTH; depth <= JSON_MAX_DEPTH + 1; depth++) {
        AUTO_BUF struct buf text = {0};
        for (size_t i = 0; i < 2 * depth; i++)
            buf_append_byte(&text, i < depth ? '[' : ']');
        assert_int_equal(json_validate(buf_view(&text), NULL), depth == JSON_MAX_DEPTH);
    }
}

/* json_parse aborts if cJSON refuses what the validator passed, so this also holds the two together. */
static void whatever_is_accepted_is_written_back_with_the_same_meaning(void **state)
{
    static const char sample[] = "{\"a\":[1,-2.5e3,true,null,{\"b\":\"\\ud83d\\ude00\\n\"}],\"é\":{},\"b\":\"\\\\\"}";
    static const char alphabet[] = "{}[]\",:\\u0123e.- ab\n";
    uint64_t seed = 4;
    size_t accepted = 0;
    for (int round = 0; round < 20000; round++) {
        AUTO_FREE char *text = string_copy(sample);
        for (size_t edits = seeded_below(&seed, 3) + 1; edits; edits--)
            text[seeded_below(&seed, sizeof sample - 1)] = alphabet[seeded_below(&seed, sizeof alphabet - 1)];
        AUTO_JSON cJSON *first = NULL;
        AUTO_JSON cJSON *second = NULL;
        AUTO_BUF struct buf written = {0};
        if (!json_parse(&first, view_of(text), NULL))
            continue;
        accepted++;
        json_write(&written, first);
        assert_true(json_parse(&second, buf_view(&written), NULL));
        assert_written(second, buf_string(&written));
    }
    assert_in_range(accepted, 100, 19000);
}

static void numbers_are_written_exactly(void **state)
{
    const char *text = "[9007199254740991,1000000000000000,-1,0.1,0.30000000000000004]";
    AUTO_JSON cJSON *json = NULL;
    assert_true(json_parse(&json, view_of(text), NULL));
    assert_written(json, text);
}

static void getters_mind_case_and_type(void **state)
{
    AUTO_JSON cJSON *json = NULL;
    AUTO_JSON cJSON *list = NULL;
    assert_true(json_parse_object(&json, VIEW("{\"Path\":\"a\",\"half\":1.5,\"huge\":1e999,\"yes\":1}"), NULL));
    assert_string_equal(json_string(json, "Path"), "a");
    assert_null(json_string(json, "path"));
    assert_null(json_string(json, "half"));
    assert_string_equal(json_text(NULL, "Path"), "");
    assert_int_equal(json_integer(json, "half", 7), 7);
    assert_int_equal(json_integer(json, "huge", 7), 7);
    assert_int_equal(json_integer(json, "yes", 7), 1);
    assert_false(json_true(json, "yes"));
    assert_false(json_parse_object(&list, VIEW("[]"), NULL));
}

static void written_strings_are_valid_and_harmless_on_a_terminal(void **state)
{
    AUTO_JSON cJSON *json = json_new_object();
    json_set_string(json, "text", "replaced");
    json_set_view(json, "text", VIEW("\"\\\n\x1b\x7f\xc2\x9b\u200b\U000e0041é\0\xff"));
    json_set_raw(json, "raw", VIEW("1.0e0"));
    assert_written(json, "{\"text\":\"\\\"\\\\\\n\\u001b\\u007f\\u009b\\u200b\\udb40\\udc41é\ufffd\ufffd\","
                         "\"raw\":1.0e0}");
}

static void repair_saves_prose_and_leaves_escaped_backslashes(void **state)
{
    AUTO_BUF struct buf out = {0};
    json_repair(&out, VIEW("\"\\u0000 \\ud800 \\\\u0000 \\ud83d\\ude00 \xff\""));
    assert_string_equal(buf_string(&out), "\"\\ufffd \\ufffd \\\\u0000 \\ud83d\\ude00 \ufffd\"");
}

static void a_raw_string_ends_at_its_first_unescaped_quote(void **state)
{
    AUTO_BUF struct buf text = {0};
    for (unsigned bits = 0; bits < 1U << 12; bits++) {
        AUTO_BUF struct buf value = {0};
        AUTO_BUF struct buf quoted = {0};
        for (unsigned rest = bits; rest; rest /= 4)
            buf_append_byte(&value, "\\\",}"[rest % 4]);
        json_quote(&quoted, buf_view(&value));
        buf_truncate(&text, 0);
        buf_format(&text, "{\"a\":%s,\"b\":1}", buf_string(&quoted));
        assert_true(view_equal(json_raw_member(buf_view(&text), "a"), buf_view(&quoted)));
        assert_true(view_is(json_raw_member(buf_view(&text), "b"), "1"));
    }
    assert_true(view_is(json_raw_member(VIEW("{\"a\":\"open\\\""), "a"), "\"open\\\""));
}

static void raw_members_are_the_original_bytes(void **state)
{
    struct view text = VIEW("{\"x\": \"\\\",\\\"k\\\":\", \"in\": {\"k\": 0},\n \"\\u006b\" : [ 1.0, \"]\" ] }");
    struct view member = json_raw_member(text, "k");
    assert_view(member, "[ 1.0, \"]\" ]");
    assert_int_equal(json_line_of(text, member), 2);
    assert_int_equal(json_raw_member(text, "absent").len, 0);

    struct json_cursor cursor = json_cursor_of(member);
    struct view item;
    assert_true(json_cursor_next(&cursor, NULL, &item) && view_is(item, "1.0"));
    assert_true(json_cursor_next(&cursor, NULL, &item) && json_raw_is(item, "]"));
    assert_false(json_cursor_next(&cursor, NULL, &item));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_parsers_disagree_on_is_refused_with_the_cause),
        cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(whatever_is_accepted_is_written_back_with_the_same_meaning),
        cmocka_unit_test(numbers_are_written_exactly),
        cmocka_unit_test(getters_mind_case_and_type),
        cmocka_unit_test(written_strings_are_valid_and_harmless_on_a_terminal),
        cmocka_unit_test(repair_saves_prose_and_leaves_escaped_backslashes),
        cmocka_unit_test(a_raw_string_ends_at_its_first_unescaped_quote),
        cmocka_unit_test(raw_members_are_the_original_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
