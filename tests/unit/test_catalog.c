/* What is read from each vendor's list of models, and what tokens then cost. */
#include "core/proto/price.h"
#include "support/check.h"
#include "ui/catalog/catalog.h"

#include <stdlib.h>
#include <string.h>

/* Single quotes stand for double ones. */
static cJSON *taught(bool messages, const char *entry)
{
    AUTO_FREE char *page = string_format("{'data':[%s]}", entry);
    for (char *quote; (quote = strchr(page, '\''));)
        *quote = '"';
    AUTO_JSON cJSON *catalog = json_new_array();
    AUTO_BUF struct buf after = {0};
    struct error err;
    assert_ok(catalog_add_page(catalog, &after, view_of(page), &err), &err);
    return catalog_lesson(catalog_find(catalog, "m"), messages, false);
}

static void each_vendors_context_window_is_found(void **state)
{
    static const char *const entries[] = {
        "{'id':'m','max_input_tokens':900}",
        "{'id':'m','meta':{'n_ctx':900}}",
        "{'id':'m:latest','max_model_len':900}",
        "{'id':'models/m','context_window':900}",
        "{'id':'m','context_length':-1,'max_context_length':900}",
    };
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        AUTO_JSON cJSON *lesson = taught(false, entries[i]);
        assert_int_equal(json_integer(lesson, "context_window", 0), 900);
    }
}

static void messages_learns_its_output_limit_and_kind_of_thinking(void **state)
{
    const char *entry =
        "{'id':'m','max_tokens':4096,'capabilities':{'thinking':{'types':{'adaptive':{'supported':true}}}}}";
    AUTO_JSON cJSON *messages = taught(true, entry);
    AUTO_JSON cJSON *chat = taught(false, entry);
    assert_int_equal(json_integer(messages, "max_output", 0), 4096);
    assert_string_equal(json_text(messages, "thinking"), "adaptive");
    assert_int_equal(json_integer(chat, "max_output", 0), 0);
}

static void a_doubtful_price_is_unknown_and_zero_is_free(void **state)
{
    static const char *const prompts[] = {"'0'", "'-1'", "'1e999'", "'cheap'", "3", "null"};
    for (size_t i = 0; i < COUNT_OF(prompts); i++) {
        AUTO_FREE char *entry = string_format("{'id':'m','pricing':{'prompt':%s,'completion':'0'}}", prompts[i]);
        AUTO_JSON cJSON *lesson = taught(false, entry);
        assert_int_equal(price_read(json_get(lesson, "prices")).known, i == 0);
    }
}

static void cached_tokens_have_their_own_price(void **state)
{
    const struct price price = {true, 4, 16, 1, 8};
    assert_true(price_of(&price, (struct tokens){4000000, 1000000, 2000000, 1000000}) == 4 + 16 + 2 + 8);
    assert_true(price_of(&price, (struct tokens){1000000, 0, 9000000, 9000000}) == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_vendors_context_window_is_found),
        cmocka_unit_test(messages_learns_its_output_limit_and_kind_of_thinking),
        cmocka_unit_test(a_doubtful_price_is_unknown_and_zero_is_free),
        cmocka_unit_test(cached_tokens_have_their_own_price),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
