#include "core/store/endpoint.h"

#include "core/store/key.h"
#include "core/store/providers.h"

#include <stdlib.h>
#include <string.h>

#define CUSTOM_KEY_VARIABLE "HOLDFAST_API_KEY"
#define ANTHROPIC_VERSION "2026-10-21"

#define BEARER "Authorization: Bearer "

static const struct {
    const char *name;
    const char *prefix;
} key_headers[] = {{"authorization", BEARER}, {"x-api-key", "x-api-key: "}, {"api-key", "api-key: "}};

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
    int64_t context_window;
    const cJSON *prices;
    const struct provider *vendor; /* whose conventions it follows, at any origin */
    const char *key_header;
    const char *version; /* of Messages */
    const char *key_variable;
    const char *key_file;
    bool key_required;
    bool built_in;
};

static const char *endpoint_first_given(const char *first, const char *second)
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

static bool stays_home(const struct choice *choice, const char *base_url)
{
    AUTO_URL struct url url = {0};
    if (choice->base_url)
        return same_origin(choice->base_url, base_url);
    return choice->vendor && url_parse(&url, view_trim(view_of(base_url)), NULL) && provider_owns(choice->vendor, &url);
}

/* A key belongs to its origin, so a URL on another one starts afresh, under `name`. */
static void point_at(struct choice *choice, const char *base_url, const char *name)
{
    if (!stays_home(choice, base_url))
        *choice = (struct choice){.name = name, .model = choice->model, .key_variable = CUSTOM_KEY_VARIABLE};
    choice->base_url = base_url;
}

static void apply_built_in(struct choice *choice, const struct provider *known)
{
    bool token = !provider_variable(known->key_variable) && provider_variable(known->token_variable);
    *choice = (struct choice){.name = known->name,
                              .base_url = known->base_url,
                              .vendor = known,
                              .key_variable = token ? known->token_variable : known->key_variable,
                              .key_header = token ? BEARER : NULL,
                              .key_required = !known->local,
                              .built_in = true};
}

static void apply_profile(struct choice *choice, const cJSON *profile)
{
    const struct provider *vendor = choice->vendor;
    const char *moved =
        endpoint_first_given(json_string(profile, "baseUrl"), vendor ? provider_variable(vendor->url_variable) : NULL);
    if (moved)
        point_at(choice, moved, choice->name);
    choice->vendor = vendor;
    choice->api = endpoint_first_given(json_string(profile, "api"), vendor ? api_names[vendor->api] : NULL);
    choice->context_window = json_integer(profile, "contextWindow", 0);
    choice->prices = json_get(profile, "prices");
    choice->model = json_string(profile, "model");
    choice->effort = json_string(profile, "effort");
    choice->thinking = json_string(profile, "thinking");
    choice->max_output = json_integer(profile, "maxOutputTokens", 0);
    if (json_string(profile, "keyVariable") || json_string(profile, "keyFile")) {
        choice->key_variable = json_string(profile, "keyVariable");
        choice->key_file = json_string(profile, "keyFile");
        choice->key_required = true;
        choice->key_header = NULL;
    }
    for (size_t i = 0; i < COUNT_OF(key_headers); i++)
        if (json_is(profile, "keyHeader", key_headers[i].name))
            choice->key_header = key_headers[i].prefix;
    choice->version = json_string(profile, "anthropicVersion");
}

static bool refuse_name(const char *name, const struct config *config, struct error *err)
{
    AUTO_BUF struct buf known = {0};
    const struct provider *vendor = provider_named(name);
    if (vendor)
        return error_set(err, ERROR_USAGE,
                         "the provider \"%s\" needs your resource's URL; set %s, or its baseUrl in %s", name,
                         vendor->url_variable, config->path);
    for (vendor = built_in_providers; vendor->name; vendor++)
        buf_format(&known, "%s%s", known.len ? ", " : "", vendor->name);
    return error_set(err, ERROR_USAGE,
                     "the provider \"%s\" is not built in (%s) and has no baseUrl under \"providers\" in %s", name,
                     buf_string(&known), config->path);
}

static bool endpoint_gather(struct choice *choice, const struct options *options, const struct config *config,
                            struct error *err)
{
    const char *usual = json_string(config->json, "provider");
    const char *name = endpoint_first_given(options->provider, options->base_url ? NULL : usual);
    if (!name && !options->base_url)
        return error_set(err, ERROR_NOT_FOUND,
                         "no model is configured; pass --provider NAME or --base-url URL with --model ID, or start "
                         "holdfast with no arguments to choose one");
    if (name) {
        choice->name = name;
        if (provider_named(name))
            apply_built_in(choice, provider_named(name));
        apply_profile(choice, json_get(json_get(config->json, "providers"), name));
        if (!choice->base_url && !(choice->vendor && options->base_url))
            return refuse_name(name, config, err);
    }
    /* The config's model goes with the config's provider, if it names one. */
    if (string_equal(name, usual) || (!usual && !choice->model))
        choice->model = endpoint_first_given(json_string(config->json, "model"), choice->model);
    if (options->base_url)
        point_at(choice, options->base_url, "custom");
    choice->model = endpoint_first_given(options->model, choice->model);
    choice->effort = endpoint_first_given(options->effort,
                                          endpoint_first_given(choice->effort, json_string(config->json, "effort")));
    choice->api = endpoint_first_given(options->api, endpoint_first_given(choice->api, api_names[API_CHAT]));
    return true;
}

/* The API's path goes before any query, and is not doubled if the base URL has it already. */
static char *target_for(const char *base, const char *default_path, enum api api, bool list)
{
    const char *api_path = api_paths[api];
    struct view target = view_of(base);
    struct view path = view_slice(target, 0, view_find_byte(target, '?'));
    struct view query = view_from(target, path.len);
    while (view_ends(path, "/"))
        path.len--;
    if (view_ends(path, api_path))
        path.len -= strlen(api_path);
    /* Messages alone has the version in its own path, and people give one base URL for all three APIs. */
    if (view_ends(path, "/v1") && api == API_MESSAGES)
        path.len -= strlen("/v1");
    if (!path.len)
        path = view_of(default_path);
    if (list)
        api_path = api == API_MESSAGES ? "/v1/models" : "/models";
    return string_format("%.*s%s%.*s", VIEW_ARGS(path), api_path, VIEW_ARGS(query));
}

static void set_targets(struct endpoint *endpoint, const struct provider *vendor)
{
    AUTO_FREE char *base = endpoint->url.target;
    const char *default_path = vendor ? vendor->default_path : NULL;
    endpoint->url.target = target_for(base, default_path, endpoint->api, false);
    endpoint->list_target = target_for(base, default_path, endpoint->api, true);
}

/* Other programs send the key wherever the variable points, so without a word the refusal would be a riddle. */
static char *explain_missing_key(const struct endpoint *endpoint, const struct provider *vendor)
{
    if (!vendor || endpoint->built_in || endpoint->key.len || !provider_variable(vendor->key_variable))
        return NULL;
    return string_format("%s is not sent to %s, which is not that provider's own origin. If it needs a key, "
                         "set " CUSTOM_KEY_VARIABLE ", or keyVariable in the profile \"%s\".",
                         vendor->key_variable, endpoint->url.host.name, vendor->name);
}

static void set_prices(struct endpoint *endpoint, const cJSON *general, const cJSON *own)
{
    endpoint->prices = general ? json_copy(general) : json_new_object();
    for (const cJSON *entry = own ? own->child : NULL; entry; entry = entry->next)
        json_set(endpoint->prices, entry->string, json_copy(entry));
    if (endpoint->model)
        endpoint->price = price_read(json_get(endpoint->prices, endpoint->model));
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

static void add_headers(struct endpoint *endpoint, const struct choice *choice)
{
    const char *prefix = endpoint_first_given(choice->key_header, choice->vendor ? choice->vendor->key_header : NULL);
    bool messages = endpoint->api == API_MESSAGES;
    if (messages)
        strings_take(&endpoint->headers,
                     string_format("anthropic-version: %s", endpoint_first_given(choice->version, ANTHROPIC_VERSION)));
    if (endpoint->key.len)
        add_key_header(endpoint, view_of(endpoint_first_given(prefix, messages ? "x-api-key: " : BEARER)));
}

static bool endpoint_build(struct endpoint *endpoint, const struct choice *choice, const struct config *config,
                           struct error *err)
{
    int api = name_index(api_names, choice->api);
    if (api < 0)
        return error_set(err, ERROR_USAGE, "there is no API named \"%s\"", choice->api);
    if (!url_parse(&endpoint->url, view_trim(view_of(choice->base_url)), err))
        return error_prefix(err, "the base URL is not usable");
    if (!load_key(&endpoint->key, choice, config, err))
        return false;
    endpoint->provider = string_copy(choice->name);
    endpoint->built_in = choice->built_in;
    endpoint->model = choice->model && *choice->model ? string_copy(choice->model) : NULL;
    endpoint->deployments = choice->vendor && choice->vendor->deployments;
    endpoint->api = (enum api)api;
    set_targets(endpoint, choice->vendor);
    endpoint->effort = choice->effort ? string_copy(choice->effort) : NULL;
    endpoint->thinking = choice->thinking ? string_copy(choice->thinking) : NULL;
    endpoint->max_output = choice->max_output;
    endpoint->context_window = choice->context_window;
    endpoint->warning = explain_missing_key(endpoint, choice->vendor);
    set_prices(endpoint, json_get(config->json, "prices"), choice->prices);
    add_headers(endpoint, choice);
    return true;
}

bool endpoint_locate(struct endpoint *endpoint, const struct options *options, const struct config *config,
                     struct error *err)
{
    struct choice choice = {0};
    struct error cause = {0};
    *endpoint = (struct endpoint){0};
    if (!endpoint_gather(&choice, options, config, err))
        return false;
    if (endpoint_build(endpoint, &choice, config, &cause))
        return true;
    endpoint_free(endpoint);
    return error_set(err, ERROR_USAGE, "%s", cause.message);
}

void endpoint_encode(cJSON *json, const struct endpoint *endpoint)
{
    AUTO_BUF struct buf url = {0};
    url_write(&url, &endpoint->url);
    json_set_view(json, "url", buf_view(&url));
    json_set_view(json, "provider", view_of(endpoint->provider));
    json_set_bool(json, "built_in", endpoint->built_in);
    json_set_bool(json, "deployments", endpoint->deployments);
    if (endpoint->model)
        json_set_view(json, "model", view_of(endpoint->model));
    json_set_integer(json, "api", endpoint->api);
    json_set_string(json, "effort", endpoint->effort);
    json_set_string(json, "thinking", endpoint->thinking);
    json_set_integer(json, "max_output", endpoint->max_output);
    json_set_integer(json, "context_window", endpoint->context_window);
    json_set(json, "prices", json_copy(endpoint->prices));
    json_set_string(json, "warning", endpoint->warning);
    json_set_string(json, "list_target", endpoint->list_target);
    json_set_view(json, "key", buf_view(&endpoint->key));
    json_set_strings(json, "headers", &endpoint->headers);
}

void endpoint_list_key_variables(struct strings *names)
{
    strings_add(names, CUSTOM_KEY_VARIABLE);
    for (const struct provider *known = built_in_providers; known->name; known++) {
        if (known->key_variable)
            strings_add(names, known->key_variable);
        if (known->token_variable)
            strings_add(names, known->token_variable);
    }
}
