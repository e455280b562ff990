/* What the gate lets an agent put in a model request. Single quotes stand for double ones. */
#include "net/worker/model_check.h"
#include "support/check.h"
#include "support/streams.h"

#define STATELESS "'store':false,'include':['reasoning.encrypted_content'],"
#define CHAT_PART(part) "'messages':[{'role':'user','content':[{" part "}]}]"
#define ITEM(members) STATELESS "'input':[{" members "}]"
#define INPUT_PART(part) ITEM("'type':'message','role':'user','content':[{" part "}]")
#define URL "'https://example.invalid/x'"

/* Each refused request has a twin that passes. */
static const struct {
    enum api api;
    const char *allowed, *refused, *named;
} cases[] = {
    {API_CHAT, "'stream':true", "'models':['other']", "models"},
    {API_CHAT, "'stream':true", "'model':'other'", "not valid JSON"},
    {API_CHAT, "'stream':true", "'web_search_options':{}", "web_search_options"},
    {API_CHAT, "'stream':true", "'st\\u006fre':true", "may not hold"},
    {API_CHAT, "'stream':true", "'stream':{}", "an object or a list"},
    {API_CHAT, "'tools':[{'type':'function'}]", "'tools':[{'type':'function'},{'type':'web_search'}]", "web_search"},
    {API_CHAT, "'tools':[]", "'tools':'all'", "must be a list"},
    {API_CHAT, "'messages':[{}]", "'messages':[[]]", "that form"},
    {API_CHAT, "'messages':[{'role':'assistant'}]", "'messages':[{'role':'assistant','audio':{'id':'a'}}]", "audio"},
    {API_CHAT, CHAT_PART("'type':'text','text':" URL), CHAT_PART("'type':'image_url','image_url':" URL), "image_url"},
    {API_CHAT, CHAT_PART("'type':'text'"), CHAT_PART("'type':'text','image_url':" URL), "image_url"},
    {API_RESPONSES, STATELESS "'input':[]", "'store':true,'include':['reasoning.encrypted_content']", "true in store"},
    {API_RESPONSES, STATELESS "'input':[]", "'include':['reasoning.encrypted_content']", "leave out store"},
    {API_RESPONSES, STATELESS "'input':[]", STATELESS "'previous_response_id':'r'", "previous_response_id"},
    {API_RESPONSES, STATELESS "'input':[]", STATELESS "'conversation':'c'", "conversation"},
    {API_RESPONSES, STATELESS "'input':[]", STATELESS "'background':true", "background"},
    {API_RESPONSES, STATELESS "'tools':[{'type':'function','parameters':{}}]",
     STATELESS "'tools':[{'type':'mcp','server_url':" URL "}]", "mcp"},
    {API_RESPONSES, ITEM("'type':'reasoning','id':'r','encrypted_content':'e'"),
     ITEM("'type':'reasoning','id':'r','encrypted_content':null"), "leave out encrypted_content"},
    {API_RESPONSES, INPUT_PART("'type':'input_text'"), ITEM("'type':'item_reference','id':'r'"), "item_reference"},
    {API_RESPONSES, INPUT_PART("'type':'input_text'"), ITEM("'id':'r'"), "that form"},
    {API_RESPONSES, INPUT_PART("'type':'input_text'"), INPUT_PART("'type':'input_file','file_url':" URL), "input_file"},
    {API_RESPONSES, ITEM("'type':'function_call_output','output':" URL),
     ITEM("'type':'function_call_output','output':[{'type':'input_image','image_url':" URL "}]"), "in output"},
    {API_MESSAGES, "'max_tokens':1", "'mcp_servers':[]", "mcp_servers"},
    {API_MESSAGES, "'max_tokens':1", "'container':'c'", "container"},
    {API_MESSAGES, "'cache_control':{'type':'ephemeral'}", "'cache_control':{'type':'ephemeral','ttl':'1h'}", "ttl"},
    {API_MESSAGES, "'tools':[{'name':'web_fetch','input_schema':{}}]",
     "'tools':[{'name':'web_fetch','input_schema':{},'type':'web_fetch_20250910'}]", "type"},
    {API_MESSAGES, "'tools':[{'input_schema':{'anyOf':[{'$ref':'#/a'}]}}]",
     "'tools':[{'input_schema':{'anyOf':[{'$ref':" URL "}]}}]", "reference"},
    {API_MESSAGES, CHAT_PART("'type':'tool_use','input':{'type':'image','url':" URL "}"),
     CHAT_PART("'type':'image','source':{'type':'url','url':" URL "}"), "image"},
    {API_MESSAGES, CHAT_PART("'type':'tool_result','content':" URL),
     CHAT_PART("'type':'tool_result','content':[{'type':'document'}]"), "in content"},
};

static bool passes(enum api api, const char *members, const char *model, struct error *err)
{
    AUTO_FREE char *quoted = string_format("{'model':'m',%s}", members);
    AUTO_FREE char *body = requote(quoted);
    return model_check(view_of(body), api, model, err);
}

static void a_request_holds_nothing_that_the_provider_would_act_on(void **state)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err = {0};
        assert_ok(passes(cases[i].api, cases[i].allowed, "m", &err), &err);
        assert_false(passes(cases[i].api, cases[i].refused, "m", &err));
        assert_contains(err.message, cases[i].named);
    }
}

static void a_request_names_the_configured_model(void **state)
{
    struct error err = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(passes(cases[i].api, cases[i].allowed, "other", &err));
        assert_contains(err.message, "configured model");
    }
    assert_false(model_check(VIEW("[]"), API_CHAT, "m", &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_holds_nothing_that_the_provider_would_act_on),
        cmocka_unit_test(a_request_names_the_configured_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
