#include "net/worker/model_forms.h"

/* clang-format off */
#define FORMS(...) (const struct member_form *const[]){__VA_ARGS__, NULL}
#define FORM(...) (const struct member_form[]){__VA_ARGS__, {0}}
#define PLAIN(key) {.name = (key)}
#define NEEDED(key) {.name = (key), .required = true}
#define ONLY(key, json) {.name = (key), .only = (json)}
#define TYPE(type) ONLY("type", "\"" type "\"")
#define DATA(key) {.name = (key), .value = VALUE_DATA}
#define SCHEMA(key) {.name = (key), .value = VALUE_SCHEMA, .required = true}
#define OBJECT(key, ...) {.name = (key), .value = VALUE_OBJECT, .forms = FORMS(FORM(__VA_ARGS__))}
#define LIST(key, ...) {.name = (key), .value = VALUE_LIST, .forms = FORMS(__VA_ARGS__)}
#define TEXT_OR_LIST(key, ...) {.name = (key), .value = VALUE_PLAIN_OR_LIST, .forms = FORMS(__VA_ARGS__)}
#define CACHE_MARK OBJECT("cache_control", TYPE("ephemeral"))

static const struct member_form chat_text[] = {TYPE("text"), PLAIN("text"), {0}};

static const struct member_form chat_message[] = {
    PLAIN("role"), PLAIN("tool_call_id"), PLAIN("reasoning"), PLAIN("reasoning_content"), DATA("reasoning_details"),
    TEXT_OR_LIST("content", chat_text, FORM(TYPE("thinking"), LIST("thinking", chat_text))),
    LIST("tool_calls",
         FORM(TYPE("function"), PLAIN("id"), OBJECT("function", PLAIN("name"), PLAIN("arguments")),
              DATA("extra_content"))),
    {0},
};

static const struct member_form chat_request[] = {
    PLAIN("model"), PLAIN("stream"), OBJECT("stream_options", PLAIN("include_usage")), PLAIN("prompt_cache_key"),
    PLAIN("max_tokens"), PLAIN("max_completion_tokens"), PLAIN("reasoning_effort"),
    LIST("tools", FORM(TYPE("function"), OBJECT("function", PLAIN("name"), PLAIN("description"), SCHEMA("parameters")))),
    LIST("messages", chat_message),
    {0},
};

/* An item with an id and no content would be looked up at the provider. */
static const struct member_form responses_message[] = {
    TYPE("message"), PLAIN("id"), NEEDED("role"), PLAIN("status"), PLAIN("phase"),
    {.name = "content", .required = true, .value = VALUE_LIST,
     .forms = FORMS(FORM(TYPE("input_text"), PLAIN("text")),
                    FORM(TYPE("output_text"), PLAIN("text"), ONLY("annotations", "[]")),
                    FORM(TYPE("refusal"), PLAIN("refusal")))},
    {0},
};

static const struct member_form responses_reasoning[] = {
    TYPE("reasoning"), PLAIN("id"), NEEDED("encrypted_content"),
    LIST("summary", FORM(TYPE("summary_text"), PLAIN("text"))),
    LIST("content", FORM(TYPE("reasoning_text"), PLAIN("text"))),
    {0},
};

static const struct member_form responses_request[] = {
    PLAIN("model"), PLAIN("stream"), PLAIN("instructions"), PLAIN("prompt_cache_key"), PLAIN("max_output_tokens"),
    ONLY("store", "false"), ONLY("include", "[\"reasoning.encrypted_content\"]"),
    OBJECT("reasoning", PLAIN("effort"), PLAIN("summary")),
    LIST("tools", FORM(TYPE("function"), PLAIN("name"), PLAIN("description"), SCHEMA("parameters"), PLAIN("strict"))),
    LIST("input", responses_message, responses_reasoning,
         FORM(TYPE("function_call"), PLAIN("id"), PLAIN("call_id"), PLAIN("name"), NEEDED("arguments")),
         FORM(TYPE("function_call_output"), PLAIN("call_id"), PLAIN("output"))),
    {0},
};

static const struct member_form messages_text[] = {TYPE("text"), PLAIN("text"), CACHE_MARK, {0}};

static const struct member_form messages_message[] = {
    PLAIN("role"),
    LIST("content", messages_text,
         FORM(TYPE("thinking"), PLAIN("thinking"), PLAIN("signature")),
         FORM(TYPE("redacted_thinking"), PLAIN("data")),
         FORM(TYPE("tool_use"), PLAIN("id"), PLAIN("name"), DATA("input")),
         FORM(TYPE("tool_result"), PLAIN("tool_use_id"), PLAIN("content"), PLAIN("is_error"))),
    {0},
};

/* Here the tools that the provider runs are those with a `type`. */
static const struct member_form messages_request[] = {
    PLAIN("model"), PLAIN("stream"), PLAIN("max_tokens"), CACHE_MARK,
    OBJECT("thinking", PLAIN("type"), PLAIN("display"), PLAIN("budget_tokens")),
    OBJECT("output_config", PLAIN("effort")),
    LIST("tools", FORM(PLAIN("name"), PLAIN("description"), SCHEMA("input_schema"))),
    LIST("system", messages_text),
    LIST("messages", messages_message),
    {0},
};
/* clang-format on */

const struct member_form *model_form_of(enum api api)
{
    static const struct member_form *const forms[] = {
        [API_CHAT] = chat_request, [API_RESPONSES] = responses_request, [API_MESSAGES] = messages_request};
    return forms[api];
}
