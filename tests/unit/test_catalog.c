/* What is read from each vendor's list of models, and what tokens then cost. */
#include "core/gate/model/model_list.h"
#include "support/check.h"
#include "ui/catalog/catalog.h"

#include <stdlib.h>
#include <string.h>

/* Single quotes stand for double ones. */
static struct endpoint taught(enum api api, const char *entry)
{
    AUTO_FREE char *page = string_format("{'data':[%s]}", entry);
    for (char *quote; (quote = strchr(page, '\''));)
        *quote = '"';
    AUTO_JSON cJSON *catalog = json_new_array();
    AUTO_BUF struct buf after = {0};
    struct error err;
    assert_ok(catalog_add_page(catalog, &after, view_of(page), &err), &err);
    struct endpoint endpoint = {.api = api, .model = string_copy("m")};
    model_list_teach(&endpoint, catalog_find(catalog, "m"));
    return endpoint;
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
        CLEANUP(endpoint_free) struct endpoint endpoint = taught(API_CHAT, entries[i]);
        assert_int_equal(endpoint.context_window, 900);
    }
}

static void messages_learns_its_output_limit_and_kind_of_thinking(void **state)
{
    const char *entry =
        "{'id':'m','max_tokens':4096,'capabilities':{'thinking':{'types':{'adaptive':{'supported':true}}}}}";
    CLEANUP(endpoint_free) struct endpoint messages = taught(API_MESSAGES, entry);
    CLEANUP(endpoint_free) struct endpoint chat = taught(API_CHAT, entry);
    assert_int_equal(messages.max_output, 4096);
    assert_string_equal(messages.thinking, "adaptive");
    assert_int_equal(chat.max_output, 0);
}

static void a_doubtful_price_is_unknown_and_zero_is_free(void **state)
{
    static const char *const prompts[] = {"'0'", "'-1'", "'1e999'", "'cheap'", "3", "null"};
    for (size_t i = 0; i < COUNT_OF(prompts); i++) {
        AUTO_FREE char *entry = string_format("{'id':'m','pricing':{'prompt':%s,'completion':'0'}}", prompts[i]);
        CLEANUP(endpoint_free) struct endpoint endpoint = taught(API_CHAT, entry);
        assert_int_equal(endpoint.price.known, i == 0);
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
