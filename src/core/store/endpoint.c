#include "core/store/endpoint.h"

#include "core/store/key.h"

#include <stdlib.h>
#include <string.h>

#define CUSTOM_KEY_VARIABLE "HOLDFAST_API_KEY"
#define ANTHROPIC_VERSION "2026-10-21"

struct provider {
    const char *name;
    const char *base_url;
    const char *key_variable;
    enum api api;
    bool local; /* runs on this machine, and works without a key */
};

static const struct provider providers[] = {
    {"openai", "https://api.openai.com/v1", "OPENAI_API_KEY", API_CHAT, false},
    {"gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", API_CHAT, false},
    {"deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY", API_CHAT, false},
    {"openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", API_CHAT, false},
    {"groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", API_CHAT, false},
    {"mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", API_CHAT, false},
    {"xai", "https://api.x.ai/v1", "XAI_API_KEY", API_CHAT, false},
    {"ollama", "http://127.0.0.1:11434/v1", NULL, API_CHAT, true},
    {"llama.cpp", "http://127.0.0.1:8080/v1", "LLAMA_API_KEY", API_CHAT, true},
    {"vllm", "http://localhost:8000/v1", "VLLM_API_KEY", API_CHAT, true},
};

static const char *const api_paths[] = {
    [API_CHAT] = "/chat/completions",
    [API_RESPONSES] = "/responses",
    [API_MESSAGES] = "/v1/messages",
};

/* What the built-in table, a profile and the flags say, each laid over the last. All of it is lent. */
struct choice {
    const char *name;
    const char *base_url;
    const char *api;
    const char *model;
    const char *effort;
    const char *thinking;
    int64_t max_output;
    const char *key_variable;
    const char *key_file;
    bool key_required;
    bool built_in;
};

static const char *either(const char *first, const char *second)
{
    return first ? first : second;
}

static bool same_origin(const char *left, const char *right)
{
    AUTO_URL struct url first = {0};
    AUTO_URL struct url second = {0};
    return url_parse(&first, view_of(left), NULL) && url_parse(&second, view_of(right), NULL) &&
           url_same_origin(&first, &second);
}

/* A key belongs to its origin, so a URL on another one starts afresh, under `name`. */
static void point_at(struct choice *choice, const char *base_url, const char *name)
{
    if (!same_origin(choice->base_url, base_url))
        *choice = (struct choice){.name = name, .model = choice->model, .key_variable = CUSTOM_KEY_VARIABLE};
    choice->base_url = base_url;
}

static void apply_built_in(struct choice *choice)
{
    for (const struct provider *known = providers; known < providers + COUNT_OF(providers); known++)
        if (string_equal(known->name, choice->name))
            *choice = (struct choice){.name = known->name,
                                      .base_url = known->base_url,
                                      .api = api_names[known->api],
                                      .key_variable = known->key_variable,
                                      .key_required = !known->local,
                                      .built_in = true};
}

static void apply_profile(struct choice *choice, const cJSON *profile)
{
    if (json_string(profile, "baseUrl"))
        point_at(choice, json_string(profile, "baseUrl"), choice->name);
    choice->api = either(json_string(profile, "api"), choice->api);
    choice->model = json_string(profile, "model");
    choice->effort = json_string(profile, "effort");
    choice->thinking = json_string(profile, "thinking");
    choice->max_output = json_integer(profile, "maxOutputTokens", 0);
    if (json_string(profile, "keyVariable") || json_string(profile, "keyFile")) {
        choice->key_variable = json_string(profile, "keyVariable");
        choice->key_file = json_string(profile, "keyFile");
        choice->key_required = true;
    }
}

static bool refuse_name(const char *name, const struct config *config, struct error *err)
{
    AUTO_BUF struct buf known = {0};
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        buf_format(&known, "%s%s", i ? ", " : "", providers[i].name);
    return error_set(err, ERROR_USAGE,
                     "the provider \"%s\" is not built in (%s) and has no baseUrl under \"providers\" in %s", name,
                     buf_string(&known), config->path);
}

static bool gather(struct choice *choice, const struct options *options, const struct config *config, struct error *err)
{
    const char *usual = json_string(config->json, "provider");
    const char *name = either(options->provider, options->base_url ? NULL : usual);
    if (!name && !options->base_url)
        return error_set(err, ERROR_NOT_FOUND,
                         "no model is configured; pass --provider NAME or --base-url URL with --model ID, or start "
                         "holdfast with no arguments to choose one");
    if (name) {
        choice->name = name;
        apply_built_in(choice);
        apply_profile(choice, json_get(json_get(config->json, "providers"), name));
        if (!choice->base_url)
            return refuse_name(name, config, err);
    }
    /* The config's model goes with the config's provider, if it names one. */
    if (string_equal(name, usual) || (!usual && !choice->model))
        choice->model = either(json_string(config->json, "model"), choice->model);
    if (options->base_url)
        point_at(choice, options->base_url, "custom");
    choice->model = either(options->model, choice->model);
    choice->effort = either(options->effort, either(choice->effort, json_string(config->json, "effort")));
    choice->api = either(options->api, either(choice->api, api_names[API_CHAT]));
    return true;
}

/* The API's path goes before any query, and is not doubled if the base URL has it already. */
static void append_api_path(struct url *url, const char *api_path)
{
    struct view target = view_of(url->target);
    struct view path = view_slice(target, 0, view_find_byte(target, '?'));
    struct view query = view_from(target, path.len);
    while (view_ends(path, "/"))
        path.len--;
    /* Messages alone has the version in its own path, and people give one base URL for all three APIs. */
    if (view_ends(path, "/v1") && string_starts(api_path, "/v1/"))
        path.len -= strlen("/v1");
    char *whole =
        string_format("%.*s%s%.*s", VIEW_ARGS(path), view_ends(path, api_path) ? "" : api_path, VIEW_ARGS(query));
    free(url->target);
    url->target = whole;
}

static bool load_key(struct buf *key, const struct choice *choice, const struct config *config, struct error *err)
{
    if (choice->key_file) {
        AUTO_FREE char *path = config_expand_path(config, choice->key_file);
        return key_from_file(key, path, err);
    }
    if (!choice->key_variable)
        return true;
    if (strings_contain(&config->variables, choice->key_variable))
        return error_set(err, ERROR_USAGE,
                         "%s holds the model's key, which commands may not see; take it out of "
                         "\"variables\" in %s",
                         choice->key_variable, config->path);
    return key_from_variable(key, choice->key_variable, err) &&
           (key->len || !choice->key_required ||
            error_set(err, ERROR_USAGE, "the provider \"%s\" needs a key; set %s, or name a keyFile in %s",
                      choice->name, choice->key_variable, config->path));
}

static void add_key_header(struct endpoint *endpoint, struct view prefix)
{
    struct buf header = {0};
    buf_reserve(&header, prefix.len + endpoint->key.len);
    buf_append(&header, prefix);
    buf_append(&header, buf_view(&endpoint->key));
    strings_take(&endpoint->headers, buf_take(&header));
}

static void add_headers(struct endpoint *endpoint)
{
    bool messages = endpoint->api == API_MESSAGES;
    if (messages)
        strings_add(&endpoint->headers, "anthropic-version: " ANTHROPIC_VERSION);
    if (endpoint->key.len)
        add_key_header(endpoint, messages ? VIEW("x-api-key: ") : VIEW("Authorization: Bearer "));
}

static bool build(struct endpoint *endpoint, const struct choice *choice, const struct config *config,
                  struct error *err)
{
    int api = name_index(api_names, choice->api);
    if (api < 0)
        return error_set(err, ERROR_USAGE, "there is no API named \"%s\"", choice->api);
    if (!url_parse(&endpoint->url, view_trim(view_of(choice->base_url)), err))
        return error_prefix(err, "the base URL is not usable");
    if (!choice->model || !*choice->model)
        return error_set(err, ERROR_USAGE,
                         "no model is named for the provider \"%s\"; pass --model ID, or set \"model\" "
                         "in %s",
                         choice->name, config->path);
    if (!load_key(&endpoint->key, choice, config, err))
        return false;
    endpoint->provider = string_copy(choice->name);
    endpoint->built_in = choice->built_in;
    endpoint->model = string_copy(choice->model);
    endpoint->api = (enum api)api;
    append_api_path(&endpoint->url, api_paths[api]);
    endpoint->effort = choice->effort ? string_copy(choice->effort) : NULL;
    endpoint->thinking = choice->thinking ? string_copy(choice->thinking) : NULL;
    endpoint->max_output = choice->max_output;
    add_headers(endpoint);
    return true;
}

bool endpoint_choose(struct endpoint *endpoint, const struct options *options, const struct config *config,
                     struct error *err)
{
    struct choice choice = {0};
    struct error cause = {0};
    *endpoint = (struct endpoint){0};
    if (!gather(&choice, options, config, err))
        return false;
    if (build(endpoint, &choice, config, &cause))
        return true;
    endpoint_free(endpoint);
    return error_set(err, ERROR_USAGE, "%s", cause.message);
}

void endpoint_free(struct endpoint *endpoint)
{
    for (size_t i = 0; i < endpoint->headers.count; i++)
        memory_wipe(endpoint->headers.items[i], strlen(endpoint->headers.items[i]));
    strings_free(&endpoint->headers);
    buf_wipe(&endpoint->key);
    url_free(&endpoint->url);
    free(endpoint->provider);
    free(endpoint->model);
    free(endpoint->effort);
    free(endpoint->thinking);
    *endpoint = (struct endpoint){0};
}

void endpoint_list_key_variables(struct strings *names)
{
    strings_add(names, CUSTOM_KEY_VARIABLE);
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        if (providers[i].key_variable)
            strings_add(names, providers[i].key_variable);
}

cJSON *endpoint_offers(void)
{
    cJSON *offers = json_new_array();
    for (const struct provider *known = providers; known < providers + COUNT_OF(providers); known++) {
        cJSON *offer = json_set(offers, NULL, json_new_object());
        json_set_string(offer, "provider", known->name);
        json_set_string(offer, "base_url", known->base_url);
        json_set_string(offer, "key_variable", known->key_variable);
        json_set_bool(offer, "key_set", known->key_variable && view_trim(view_of(getenv(known->key_variable))).len);
        json_set_bool(offer, "local", known->local);
    }
    return offers;
}
