/* What providers act on, written from the other side than model_forms.c: that lists what is harmless, and this lists
 * what is not. It reads the body with cJSON alone, so a fault in Holdfast's own JSON cursor cannot excuse itself. */
#include "net/worker/model_check.h"
#include "trial.h"

#include <strings.h>

/* Each makes some provider fetch, run, keep or look up something, or use another model. */
static const char *const acting_members[] = {"url",
                                             "image_url",
                                             "file_url",
                                             "server_url",
                                             "file_id",
                                             "file",
                                             "source",
                                             "audio",
                                             "input_audio",
                                             "mcp_servers",
                                             "container",
                                             "plugins",
                                             "web_search_options",
                                             "search_parameters",
                                             "vector_store_ids",
                                             "previous_response_id",
                                             "conversation",
                                             "prompt",
                                             "background",
                                             "metadata",
                                             "models",
                                             "route",
                                             "provider",
                                             NULL};

/* A tool, an item or a part of any other type is the provider's to run or to load. */
static const char *const inert_types[] = {"text",
                                          "input_text",
                                          "output_text",
                                          "refusal",
                                          "summary_text",
                                          "reasoning_text",
                                          "thinking",
                                          "redacted_thinking",
                                          "message",
                                          "reasoning",
                                          "function",
                                          "function_call",
                                          "function_call_output",
                                          "tool_use",
                                          "tool_result",
                                          "ephemeral",
                                          NULL};

static const char *const schema_members[] = {"parameters", "input_schema", NULL};
/* docs/providers.md says that the gate does not look inside these. */
static const char *const opaque_members[] = {"reasoning_details", "extra_content", NULL};

/* Some servers match names in any case. */
static bool is_among(const char *word, const char *const *list)
{
    while (word && *list && strcasecmp(word, *list) != 0)
        list++;
    return word && *list;
}

/* Parsers differ on which of two members with one name counts. */
static void require_unambiguous(const cJSON *value)
{
    for (const cJSON *member = value->child; member; member = member->next) {
        REQUIRE(!member->string || cJSON_GetObjectItemCaseSensitive(value, member->string) == member);
        require_unambiguous(member);
    }
}

static void require_local_schema(const cJSON *schema)
{
    for (const cJSON *member = schema->child; member; member = member->next) {
        bool reference = string_equal(member->string, "$ref") || string_equal(member->string, "$dynamicRef");
        REQUIRE(!reference || !cJSON_IsString(member) || member->valuestring[0] == '#');
        require_local_schema(member);
    }
}

static void require_inert_value(const cJSON *value)
{
    for (const cJSON *member = value->child; member; member = member->next) {
        const char *name = member->string;
        REQUIRE(!is_among(name, acting_members));
        /* The `type` of the setting `thinking` only says how to think. */
        if (string_equal(name, "type") && !string_equal(value->string, "thinking"))
            REQUIRE(is_among(cJSON_GetStringValue(member), inert_types));
        bool arguments = string_equal(name, "input") && json_is(value, "type", "tool_use");
        if (is_among(name, schema_members))
            require_local_schema(member);
        else if (!arguments && !is_among(name, opaque_members))
            require_inert_value(member);
    }
}

/* Responses looks an item up by its id, unless the request holds the item's substance. */
static void require_whole_item(const cJSON *item)
{
    const cJSON *substance = json_get(item, json_is(item, "type", "reasoning")              ? "encrypted_content"
                                            : json_is(item, "type", "function_call")        ? "arguments"
                                            : json_is(item, "type", "function_call_output") ? "output"
                                                                                            : "content");
    REQUIRE(json_string(item, "type"));
    REQUIRE(!json_get(item, "id") ||
            (substance && !cJSON_IsNull(substance) && !string_equal(cJSON_GetStringValue(substance), "")));
}

void model_require_inert(struct view body, enum api api)
{
    AUTO_JSON cJSON *request = cJSON_ParseWithLength(body.data, body.len);
    REQUIRE(cJSON_IsObject(request) && json_is(request, "model", MODEL_ID));
    require_unambiguous(request);
    require_inert_value(request);
    /* Responses keeps a conversation unless it is told not to. */
    const cJSON *store = cJSON_GetObjectItem(request, "store");
    REQUIRE(store ? cJSON_IsFalse(store) : api != API_RESPONSES);
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, json_array(request, "tools"))
        REQUIRE(api == API_MESSAGES ? !json_get(item, "type") : json_is(item, "type", "function"));
    cJSON_ArrayForEach(item, json_array(request, "input"))
        require_whole_item(item);
}

/* Each line is a request, tried on every API. */
void fuzz_model(struct view input)
{
    while (input.len) {
        struct view body = take_line(&input);
        for (int api = 0; api_names[api]; api++) {
            struct error err;
            bool accepted = model_check(body, (enum api)api, MODEL_ID, &err);
            milestone(accepted ? api_names[api] : "refused");
            if (accepted)
                model_require_inert(body, (enum api)api);
        }
    }
}
