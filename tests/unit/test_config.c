/* The config, and the endpoint that it and the flags name. Nothing here connects. */
#include "core/os/file.h"
#include "core/store/choices.h"
#include "core/store/config_file.h"
#include "core/store/endpoint.h"
#include "core/store/providers.h"
#include "support/check.h"
#include "ui/cli/screen_program.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct scene {
    char *folder;
    struct config config;
    struct endpoint endpoint;
    struct error err;
};

static int set_up(void **state)
{
    struct scene *scene = *state = memory_new(1, sizeof *scene);
    scene->folder = scratch_new();
    setenv("GROQ_API_KEY", "groq-key\n", 1);
    setenv("HOLDFAST_API_KEY", "custom-key", 1);
    unsetenv("XAI_API_KEY");
    return 0;
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    endpoint_free(&scene->endpoint);
    config_free(&scene->config);
    scratch_remove(&scene->folder);
    free(scene);
    return 0;
}

/* With NULL, whatever the file holds. Single quotes stand for double ones. */
static bool load(struct scene *scene, const char *text)
{
    AUTO_FREE char *json = string_copy(text);
    for (char *quote; json && (quote = strchr(json, '\''));)
        *quote = '"';
    if (json)
        scratch_write(scene->folder, "config.json", view_of(json));
    config_free(&scene->config);
    return config_load(&scene->config, scene->folder, "/home/user", &scene->err);
}

static bool choose(struct scene *scene, struct options options)
{
    endpoint_free(&scene->endpoint);
    return endpoint_locate(&scene->endpoint, &options, &scene->config, &scene->err);
}

static void check_choice(struct scene *scene, struct options options, const char *expected)
{
    AUTO_BUF struct buf text = {0};
    const struct endpoint *endpoint = &scene->endpoint;
    assert_ok(choose(scene, options), &scene->err);
    buf_format(&text, "%s%s %s [%s] ", endpoint->built_in ? "built-in " : "", endpoint->provider, endpoint->model,
               buf_string(&endpoint->key));
    url_write(&text, &endpoint->url);
    assert_string_equal(buf_string(&text), expected);
}

static void check_refusal(struct scene *scene, struct options options, const char *cause)
{
    assert_false(choose(scene, options));
    assert_int_equal(scene->err.kind, ERROR_USAGE);
    assert_contains(scene->err.message, cause);
}

static void a_mistake_is_named_with_its_line(void **state)
{
    static const char *const cases[][2] = {
        {"{\n'model':'m',\n}", "line 2, column 12"},
        {"{'model':'a',\n'model':'b'}", "line 2"},
        {"\n[]", "line 2: expected an object"},
        {"\r\n", "the file is empty"},
        {"{\n'Model':'m'}", "line 2: unknown key \"Model\"; the keys here are version, provider, model"},
        {"{'mode':\n'yolo'}", "line 2: mode: \"yolo\" is not one of plan, ask, review, draft, auto"},
        {"{'future':1,\n'version':2}", "line 2: version: expected the number 1"},
        {"{'prices':{'m':{'input':1}}}", "\"output\" is missing"},
        {"{'prices':{'m':{'input':'$1','output':1}}}", "input: expected US dollars"},
        {"{'model':''}", "model: the string is empty"},
        {"{'variables':'CC'}", "variables: expected a list"},
        {"{'variables':['CC',\n'A=b']}", "line 2: variables: give the name"},
        {"{'readablePaths':['lib']}", "lib must start with / or ~/"},
        {"{'providers':{'p':{\n'baseUrl':'host:80'}}}", "line 2: providers: \"p\": baseUrl: a URL must start"},
        {"{'providers':{'p':{'keyFile':'k','keyVariable':'K'}}}", "not both"},
        {"{\n'model':'caf\xe9'}", "line 2: not UTF-8"},
    };
    struct scene *scene = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(load(scene, cases[i][0]));
        assert_int_equal(scene->err.kind, ERROR_USAGE);
        assert_contains(scene->err.message, "/config.json: ");
        assert_contains(scene->err.message, cases[i][1]);
    }
}

static void paths_and_variables_are_read(void **state)
{
    struct scene *scene = *state;
    assert_true(load(scene, "{'readablePaths':['~/sdk','/opt/x'],'variables':['CC']}"));
    assert_int_equal(scene->config.readable.count, 2);
    assert_string_equal(scene->config.readable.items[0], "/home/user/sdk");
    assert_true(strings_contain(&scene->config.variables, "CC"));
}

static void a_key_stays_with_its_origin(void **state)
{
    struct scene *scene = *state;
    assert_true(load(scene, "{'model':'m'}"));
    check_choice(scene, (struct options){.provider = "groq"},
                 "built-in groq m [groq-key] https://api.groq.com/openai/v1/chat/completions");
    assert_string_equal(scene->endpoint.headers.items[0], "Authorization: Bearer groq-key");
    check_choice(scene, (struct options){.provider = "groq", .base_url = "https://a.example/v1/"},
                 "custom m [custom-key] https://a.example/v1/chat/completions");
    check_choice(scene, (struct options){.provider = "ollama"},
                 "built-in ollama m [] http://127.0.0.1:11434/v1/chat/completions");
    assert_int_equal(scene->endpoint.headers.count, 0);
    assert_true(load(scene, "{'model':'m','providers':{'groq':{'baseUrl':'http://api.groq.com?v=1'}}}"));
    check_choice(scene, (struct options){.provider = "groq"},
                 "groq m [custom-key] http://api.groq.com/chat/completions?v=1");
}

static void check_hosted(struct scene *scene, const char *provider, const char *expected, const char *header,
                         const char *list)
{
    check_choice(scene, (struct options){.provider = provider, .model = "m"}, expected);
    assert_true(header ? strings_contain(&scene->endpoint.headers, header) : !scene->endpoint.headers.count);
    assert_string_equal(scene->endpoint.list_target, list);
}

static void each_provider_has_its_api_header_and_list(void **state)
{
    struct scene *scene = *state;
    assert_true(load(scene, NULL));
    unsetenv("ANTHROPIC_API_KEY");
    unsetenv("ANTHROPIC_BASE_URL");
    unsetenv("OPENAI_BASE_URL");
    setenv("ANTHROPIC_AUTH_TOKEN", "t", 1);
    check_hosted(scene, "anthropic", "built-in anthropic m [t] https://api.anthropic.com/v1/messages",
                 "Authorization: Bearer t", "/v1/models");
    setenv("ANTHROPIC_API_KEY", "k", 1);
    check_hosted(scene, "anthropic", "built-in anthropic m [k] https://api.anthropic.com/v1/messages", "x-api-key: k",
                 "/v1/models");
    setenv("OPENAI_API_KEY", "k", 1);
    check_hosted(scene, "openai", "built-in openai m [k] https://api.openai.com/v1/responses",
                 "Authorization: Bearer k", "/v1/models");
    setenv("OPENAI_BASE_URL", "https://a.example/x", 1);
    unsetenv("HOLDFAST_API_KEY");
    check_hosted(scene, "openai", "openai m [] https://a.example/x/responses", NULL, "/x/models");
}

static void an_azure_key_goes_only_to_azure(void **state)
{
    static const char *const elsewhere[] = {"http://r.openai.azure.com", "https://r.openai.azure.com:444",
                                            "https://r.openai.azure.com.a.example", "https://ropenai.azure.com"};
    struct scene *scene = *state;
    const struct options azure = {.provider = "azure", .model = "m"};
    assert_true(load(scene, NULL));
    setenv("AZURE_OPENAI_API_KEY", "k", 1);
    unsetenv("AZURE_OPENAI_ENDPOINT");
    check_refusal(scene, azure, "set AZURE_OPENAI_ENDPOINT");
    setenv("AZURE_OPENAI_ENDPOINT", "https://r.openai.azure.com/", 1);
    check_hosted(scene, "azure", "built-in azure m [k] https://r.openai.azure.com/openai/v1/responses", "api-key: k",
                 "/openai/v1/models");
    for (size_t i = 0; i < COUNT_OF(elsewhere); i++) {
        setenv("AZURE_OPENAI_ENDPOINT", elsewhere[i], 1);
        assert_true(choose(scene, azure) && !scene->endpoint.built_in);
        assert_string_equal(buf_string(&scene->endpoint.key), "custom-key");
    }
}

static void a_model_stays_with_its_provider(void **state)
{
    struct scene *scene = *state;
    assert_true(load(scene, "{'provider':'groq','model':'usual','providers':{'p':{'baseUrl':"
                            "'https://a.example/chat/completions','model':'own'}}}"));
    assert_true(choose(scene, (struct options){0}));
    assert_string_equal(scene->endpoint.model, "usual");
    check_choice(scene, (struct options){.provider = "p"}, "p own [custom-key] https://a.example/chat/completions");
    assert_true(choose(scene, (struct options){.model = "flag"}));
    assert_string_equal(scene->endpoint.model, "flag");
    assert_true(choose(scene, (struct options){.provider = "ollama"}));
    assert_null(scene->endpoint.model);
}

static void an_endpoint_that_cannot_work_says_what_to_do(void **state)
{
    struct scene *scene = *state;
    assert_true(load(scene, NULL));
    assert_false(choose(scene, (struct options){0}));
    assert_int_equal(scene->err.kind, ERROR_NOT_FOUND);
    check_refusal(scene, (struct options){.provider = "grok", .model = "m"}, "groq");
    check_refusal(scene, (struct options){.provider = "xai", .model = "m"}, "set XAI_API_KEY");
    check_refusal(scene, (struct options){.base_url = "localhost:80", .model = "m"}, "http://");
    setenv("XAI_API_KEY", "a\r\nX-Other: b", 1);
    check_refusal(scene, (struct options){.provider = "xai", .model = "m"}, "line break");
    assert_true(load(scene, "{'variables':['GROQ_API_KEY']}"));
    check_refusal(scene, (struct options){.provider = "groq", .model = "m"}, "commands may not see");
}

static void a_key_file_must_be_private(void **state)
{
    struct scene *scene = *state;
    AUTO_FREE char *path = string_format("%s/key", scene->folder);
    assert_true(load(scene, "{'provider':'xai','model':'m','providers':{'xai':{'keyFile':'key'}}}"));
    check_refusal(scene, (struct options){0}, "cannot read the key file");
    scratch_write(scene->folder, "key",
                  VIEW("\xef\xbb\xbf"
                       "filed\r\n"));
    assert_int_equal(chmod(path, 0640), 0);
    check_refusal(scene, (struct options){0}, "chmod 600");
    assert_int_equal(chmod(path, 0600), 0);
    check_choice(scene, (struct options){0}, "built-in xai m [filed] https://api.x.ai/v1/chat/completions");
}

static void saving_keeps_the_rest_and_moves_no_key(void **state)
{
    struct scene *scene = *state;
    assert_true(load(scene, NULL));
    scratch_write(scene->folder, "linked.json",
                  VIEW("{\"mode\":\"ask\",\"providers\":{\"custom\":{\"baseUrl\":\"https://a.example\","
                       "\"keyVariable\":\"GROQ_API_KEY\"}}}"));
    struct stat status;
    assert_int_equal(symlink("linked.json", scene->config.path), 0);
    assert_false(choices_save_endpoint(scene->config.path, NULL, "b.example", "m", &scene->err));
    assert_ok(choices_save_endpoint(scene->config.path, NULL, "https://b.example", "m", &scene->err), &scene->err);
    assert_true(lstat(scene->config.path, &status) == 0 && S_ISLNK(status.st_mode));
    assert_true(load(scene, NULL));
    assert_true(json_is(scene->config.json, "mode", "ask"));
    check_choice(scene, (struct options){0}, "custom-2 m [custom-key] https://b.example/chat/completions");
    check_choice(scene, (struct options){.provider = "custom", .model = "m"},
                 "custom m [groq-key] https://a.example/chat/completions");
}

static void offers_say_whether_a_key_is_set_and_not_what_it_is(void **state)
{
    AUTO_JSON cJSON *offers = screen_program_list_offers();
    AUTO_BUF struct buf text = {0};
    json_write(&text, offers);
    assert_contains(buf_string(&text), "\"GROQ_API_KEY\",\"key_set\":true");
    assert_contains(buf_string(&text), "\"XAI_API_KEY\",\"key_set\":false");
    assert_null(strstr(buf_string(&text), "groq-key"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_mistake_is_named_with_its_line),
        TEST(paths_and_variables_are_read),
        TEST(a_key_stays_with_its_origin),
        TEST(each_provider_has_its_api_header_and_list),
        TEST(an_azure_key_goes_only_to_azure),
        TEST(a_model_stays_with_its_provider),
        TEST(an_endpoint_that_cannot_work_says_what_to_do),
        TEST(a_key_file_must_be_private),
        TEST(saving_keeps_the_rest_and_moves_no_key),
        TEST(offers_say_whether_a_key_is_set_and_not_what_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
