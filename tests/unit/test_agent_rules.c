/* The agent's pure parts: retries, schemas and history. */
#include "support/check.h"
#include "tools/agent/retry.h"
#include "tools/agent/schema.h"

static const struct parameter parameters[] = {
    {"path", PARAMETER_STRING, true, "Where"},
    {"limit", PARAMETER_INTEGER, false, "How many"},
    {"all", PARAMETER_BOOLEAN, false, "Whether"},
    {0},
};
static const struct tool tool = {.name = "look", .description = "Looks", .parameters = parameters};

static int64_t wait_for(const char *name, const char *value, int64_t wall_ms)
{
    AUTO_JSON cJSON *headers = json_new_object();
    json_set_string(headers, name, value);
    return retry_wait_ms(1, headers, wall_ms);
}

static void a_server_may_set_the_wait_up_to_a_cap(void **state)
{
    assert_int_equal(wait_for("retry-after-ms", "20", 0), 20);
    assert_int_equal(wait_for("retry-after", "1.5", 0), 1500);
    assert_int_equal(wait_for("retry-after", "0", 0), 0);
    assert_int_equal(wait_for("retry-after", "1e999", 0), RETRY_MAX_WAIT_MS);
    assert_int_equal(wait_for("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT", INT64_C(784111770000)), 7000);
    assert_int_equal(wait_for("retry-after", "Thu, 29 Feb 2024 00:00:02 GMT", INT64_C(1709164800000)), 2000);
    static const char *const nonsense[] = {"", "-1", "nan", "soon", "5 minutes"};
    for (size_t i = 0; i < COUNT_OF(nonsense); i++)
        assert_int_equal(wait_for("retry-after", nonsense[i], 0), 500);
}

static void the_wait_doubles_to_a_ceiling_with_jitter(void **state)
{
    static const int64_t waits[] = {500, 1000, 2000, 4000, 8000, 8000};
    for (int i = 0; i < (int)COUNT_OF(waits); i++) {
        assert_int_equal(retry_wait_ms(i + 1, NULL, 0), waits[i]);
        assert_in_range(retry_wait_ms(i + 1, NULL, 1234567), waits[i] * 3 / 4, waits[i] - 1);
    }
}

static void the_servers_own_advice_on_retrying_comes_first(void **state)
{
    struct fault passing = {.kind = FAULT_PASSING};
    struct fault lasting = {.kind = FAULT_LASTING};
    AUTO_JSON cJSON *headers = json_new_object();
    assert_true(retry_may_help(&passing, NULL));
    assert_false(retry_may_help(&lasting, NULL));
    json_set_string(headers, "x-should-retry", "false");
    assert_false(retry_may_help(&passing, headers));
    json_set_string(headers, "x-should-retry", "true");
    assert_true(retry_may_help(&lasting, headers));
}

static void the_schema_derives_from_the_parameters(void **state)
{
    AUTO_JSON cJSON *json = schema_describe(&tool);
    AUTO_BUF struct buf text = {0};
    json_write(&text, json_get(json, "parameters"));
    assert_string_equal(buf_string(&text), "{\"type\":\"object\",\"properties\":{"
                                           "\"path\":{\"type\":\"string\",\"description\":\"Where\"},"
                                           "\"limit\":{\"type\":\"integer\",\"description\":\"How many\"},"
                                           "\"all\":{\"type\":\"boolean\",\"description\":\"Whether\"}},"
                                           "\"required\":[\"path\"]}");
}

static void wrong_arguments_are_named_with_the_right_ones(void **state)
{
    static const char *const cases[][2] = {
        {"{\"path\":\"a\",\"limit\":null,\"all\":false}", NULL},
        {"", "\"path\" is missing"},
        {"{\"path\":null}", "\"path\" is missing"},
        {"{\"path\":1}", "\"path\" must be of type string"},
        {"{\"path\":\"a\",\"limit\":1.5}", "\"limit\" must be of type integer"},
        {"{\"path\":\"a\",\"all\":\"false\"}", "\"all\" must be of type boolean"},
        {"{\"Path\":\"a\"}", "no argument \"Path\""},
        {"{\"path\":\"a\"", "not a valid JSON object"},
        {"{\"path\":\"a\",\"path\":\"b\"}", "not a valid JSON object"},
        {"{\"path\":\"a\\u0000b\"}", "not a valid JSON object"},
        {"[\"a\"]", "not a valid JSON object"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_JSON cJSON *arguments = NULL;
        struct error err = {0};
        assert_int_equal(schema_parse_arguments(&arguments, &tool, view_of(cases[i][0]), &err), !cases[i][1]);
        if (cases[i][1]) {
            assert_contains(err.message, cases[i][1]);
            assert_contains(err.message, "look takes: path (string), limit (integer, optional)");
        }
    }
}

static void each_call_of_an_answer_gets_an_id_of_its_own(void **state)
{
    static const char *const given[] = {"hf0000002", "", "a", "a"};
    static const char *const kept[] = {"hf0000002", "hf0000003", "a", "hf0000004"};
    CLEANUP(agent_history_free) struct history history = {0};
    struct entry entry = {.kind = ENTRY_ASSISTANT};
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        struct call *call = ARRAY_PUSH(entry.calls, entry.call_count);
        buf_append_string(&call->id, given[i]);
    }
    const struct entry *added = history_append(&history, &entry);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        assert_string_equal(buf_string(&added->calls[i].id), kept[i]);
}

static void a_stored_entry_has_a_version_and_its_opaque_text_byte_for_byte(void **state)
{
    const char *opaque = "{\"n\": 9007199254740993,\"s\":\"\\/\xe2\x80\xae\"}";
    AUTO_ENTRY struct entry entry = {.kind = ENTRY_ASSISTANT};
    buf_append_string(&entry.opaque, opaque);
    AUTO_BUF struct buf text = {0};
    history_entry_write(&text, &entry);
    AUTO_JSON cJSON *json = NULL;
    assert_true(json_parse_object(&json, buf_view(&text), NULL));
    assert_int_equal(json_integer(json, "version", 0), 1);
    assert_string_equal(json_text(json, "opaque"), opaque);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_server_may_set_the_wait_up_to_a_cap),
        cmocka_unit_test(the_wait_doubles_to_a_ceiling_with_jitter),
        cmocka_unit_test(the_servers_own_advice_on_retrying_comes_first),
        cmocka_unit_test(the_schema_derives_from_the_parameters),
        cmocka_unit_test(wrong_arguments_are_named_with_the_right_ones),
        cmocka_unit_test(each_call_of_an_answer_gets_an_id_of_its_own),
        cmocka_unit_test(a_stored_entry_has_a_version_and_its_opaque_text_byte_for_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
