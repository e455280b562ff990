#include "ui/catalog/catalog.h"

#include "core/proto/price.h"

enum { MAX_MODELS = 5000, MAX_ID = 200, MAX_TOKENS = 1000 * 1000 * 1000, AMPLE_OUTPUT = 32000 };

/* Where vendors put each figure; the first that is present counts. */
static const struct figure {
    const char *name;
    const char *within;
    const char *member;
} figures[] = {
    {"context_window", NULL, "max_input_tokens"},
    {"context_window", NULL, "context_length"},
    {"context_window", NULL, "context_window"},
    {"context_window", NULL, "max_context_length"},
    {"context_window", NULL, "max_model_len"},
    {"context_window", "meta", "n_ctx"},
    {"max_output", NULL, "max_tokens"},
    {"max_output", NULL, "max_completion_tokens"},
    {"max_output", "top_provider", "max_completion_tokens"},
};

static const char *const rates[][2] = {
    {"input", "prompt"},
    {"output", "completion"},
    {"cachedInput", "input_cache_read"},
    {"cacheWrite", "input_cache_write"},
};

static bool catalog_is_plain_id(struct view id)
{
    for (size_t i = 0; i < id.len; i++)
        if (id.data[i] < ' ' || id.data[i] > '~')
            return false;
    return id.len > 0 && id.len <= MAX_ID;
}

/* Only OpenRouter's form, dollars for one token in a string: lists that give bare numbers differ in their unit. */
static void catalog_add_prices(cJSON *model, const cJSON *pricing)
{
    AUTO_JSON cJSON *prices = json_new_object();
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        AUTO_JSON cJSON *number = NULL;
        if (!json_parse(&number, view_of(json_text(pricing, rates[i][1])), NULL) || !cJSON_IsNumber(number))
            continue;
        double rate = number->valuedouble * 1e6;
        if (rate >= 0 && rate <= PRICE_MAX)
            json_set_number(prices, rates[i][0], (double)(int64_t)(number->valuedouble * 1e15 + 0.5) / 1e9);
    }
    if (price_read(prices).known)
        json_set(model, "prices", json_copy(prices));
}

static void catalog_add_model(cJSON *catalog, const cJSON *entry)
{
    cJSON *model = json_set(catalog, NULL, json_new_object());
    json_set_string(model, "id", json_text(entry, "id"));
    for (const struct figure *figure = figures; figure < figures + COUNT_OF(figures); figure++) {
        int64_t tokens = json_integer(figure->within ? json_get(entry, figure->within) : entry, figure->member, 0);
        if (tokens > 0 && tokens <= MAX_TOKENS && !json_get(model, figure->name))
            json_set_integer(model, figure->name, tokens);
    }
    const cJSON *kinds = json_get(json_get(json_get(entry, "capabilities"), "thinking"), "types");
    if (json_true(json_get(kinds, "adaptive"), "supported"))
        json_set_string(model, "thinking", "adaptive");
    else if (json_true(json_get(kinds, "enabled"), "supported"))
        json_set_string(model, "thinking", "enabled");
    catalog_add_prices(model, json_get(entry, "pricing"));
}

bool catalog_add_page(cJSON *catalog, struct buf *after, struct view page, struct error *err)
{
    AUTO_JSON cJSON *json = NULL;
    if (!json_parse(&json, page, err))
        return error_prefix(err, "the answer is not JSON");
    const cJSON *data = cJSON_IsArray(json) ? json : json_get(json, "data");
    if (!cJSON_IsArray(data) && !cJSON_IsNull(data))
        return error_set(err, ERROR_INVALID, "the answer has no list named \"data\"");
    if (cJSON_GetArraySize(catalog) + cJSON_GetArraySize(data) > MAX_MODELS)
        return error_set(err, ERROR_INVALID, "the list has more than %d models", MAX_MODELS);
    for (const cJSON *entry = data->child; entry; entry = entry->next)
        if (catalog_is_plain_id(view_of(json_text(entry, "id"))))
            catalog_add_model(catalog, entry);
    buf_truncate(after, 0);
    if (!json_true(json, "has_more"))
        return true;
    if (!catalog_is_plain_id(view_of(json_text(json, "last_id"))))
        return error_set(err, ERROR_INVALID, "the list says that it has more, but not where");
    buf_append_string(after, json_text(json, "last_id"));
    return true;
}

const cJSON *catalog_find(const cJSON *catalog, const char *model)
{
    /* Gemini lists a prefix, and Ollama a tag, that a request may leave out. */
    AUTO_FREE char *prefixed = string_format("models/%s", model);
    AUTO_FREE char *tagged = string_format("%s:latest", model);
    const char *const spellings[] = {model, prefixed, tagged};
    for (size_t i = 0; catalog && i < COUNT_OF(spellings); i++)
        for (const cJSON *entry = catalog->child; entry; entry = entry->next)
            if (json_is(entry, "id", spellings[i]))
                return entry;
    return NULL;
}

cJSON *catalog_lesson(const cJSON *model, bool messages, bool effort)
{
    cJSON *lesson = json_new_object();
    json_set_integer(lesson, "context_window", json_integer(model, "context_window", 0));
    if (json_get(model, "prices"))
        json_set(lesson, "prices", json_copy(json_get(model, "prices")));
    /* Only Messages must state a limit. Elsewhere, asking for the most would reserve context and credit for nothing. */
    if (!messages)
        return lesson;
    int64_t most = json_integer(model, "max_output", 0);
    json_set_integer(lesson, "max_output", most < AMPLE_OUTPUT ? most : AMPLE_OUTPUT);
    if (effort || json_is(model, "thinking", "adaptive"))
        json_set_string(lesson, "thinking", json_string(model, "thinking"));
    return lesson;
}

void catalog_describe(struct buf *out, const cJSON *model)
{
    struct price price = price_read(json_get(model, "prices"));
    if (json_get(model, "context_window"))
        buf_format(out, "context %lld, ", (long long)json_integer(model, "context_window", 0));
    if (price.known)
        buf_format(out, "$%g in and $%g out per million tokens", price.input, price.output);
    else
        buf_append_string(out, "price unknown");
    if (json_string(model, "forbidden_by"))
        buf_format(out, ", forbidden by the %s policy", json_text(model, "forbidden_by"));
}
