#include "tools/providers/fault.h"

#include "core/base/json_repair.h"
#include "core/base/utf8.h"

enum { QUOTED_BYTES = 600 };

/* Providers share no codes, so these are looked for in the code, the type and the message, in lower case. */
static const char *const overflow_signs[] = {"context_length_exceeded",
                                             "exceed_context_size_error",
                                             "exceeds the context window",
                                             "maximum context length",
                                             "prompt is too long",
                                             "reduce the length",
                                             "input token count",
                                             "maximum prompt length",
                                             "exceed context limit",
                                             "request_too_large",
                                             NULL};
static const char *const quota_signs[] = {"insufficient_quota", "spend_limit_reached", "billing_error", NULL};
static const char *const reasoning_signs[] = {"bound to a different conversation", "invalid `signature`",
                                              "invalid_encrypted_content", "must be passed back", NULL};
/* For an error with no status. Groq's tool_use_failed is one bad sample, and the next may be good. */
static const char *const passing_signs[] = {"overloaded", "rate_limit",  "server_error",    "api_error",
                                            "timeout",    "unavailable", "tool_use_failed", NULL};

static bool shows_any(struct view text, const char *const *signs)
{
    for (; *signs; signs++)
        if (view_find(text, view_of(*signs)) != NOT_FOUND)
            return true;
    return false;
}

static bool status_may_pass(int64_t status)
{
    return status == 408 || status == 409 || status == 429 || (status >= 500 && status < 600);
}

static const char *remedy_for(int64_t status)
{
    if (status == 401 || status == 403)
        return " (check the API key; with --base-url it is read from HOLDFAST_API_KEY)";
    return status == 404 ? " (check the model's id, the base URL, and that the server speaks this --api)" : "";
}

/* The error may be nested or flat, a bare string, or the first item of a list. */
static const cJSON *find_error(const cJSON *json)
{
    if (json && cJSON_IsArray(json))
        json = json->child;
    const cJSON *nested = json_get(json, "error");
    return cJSON_IsObject(nested) ? nested : json;
}

static struct view find_message(const cJSON *error, struct view body)
{
    static const char *const names[] = {"message", "error", "detail"};
    struct view message = body;
    for (size_t i = COUNT_OF(names); i-- > 0;)
        if (*json_text(error, names[i]))
            message = view_of(json_text(error, names[i]));
    message = view_trim(message);
    return message.len > 0 ? view_slice(message, 0, utf8_floor(message, size_min(message.len, QUOTED_BYTES)))
                           : VIEW("no reason given");
}

void fault_from_response(struct fault *fault, int status, struct view body)
{
    AUTO_BUF struct buf text = {0};
    AUTO_JSON cJSON *json = NULL;
    json_repair(&text, body);
    const cJSON *error = json_parse(&json, buf_view(&text), NULL) ? find_error(json) : NULL;
    struct view message = find_message(error, buf_view(&text));
    int64_t code = status ? status : json_integer(error, "code", json_integer(error, "status_code", 0));

    AUTO_BUF struct buf signs = {0};
    buf_format(&signs, "%s %s %s %.*s", json_text(error, "code"), json_text(error, "type"),
               json_text(json_get(error, "details"), "error_code"), VIEW_ARGS(message));
    for (size_t i = 0; i < signs.len; i++)
        signs.data[i] = ascii_lower(signs.data[i]);

    *fault = (struct fault){FAULT_LASTING, {.kind = ERROR_FAILED}};
    const char *remedy = remedy_for(code);
    if (shows_any(buf_view(&signs), quota_signs)) {
        remedy = " (the account's quota is spent, so trying again will not help)";
    } else if (code != 429 && shows_any(buf_view(&signs), overflow_signs)) {
        *fault = (struct fault){FAULT_OVERFLOW, {.kind = ERROR_LIMIT}};
        remedy = " (the conversation does not fit the model's context; start a new one, or use a larger context)";
    } else if (shows_any(buf_view(&signs), reasoning_signs)) {
        remedy = " (the provider refuses the conversation's earlier reasoning; /compact goes on without it)";
    } else if (status_may_pass(code) || (status == 0 && shows_any(buf_view(&signs), passing_signs))) {
        fault->kind = FAULT_PASSING;
    }
    error_format(&fault->error, fault->error.kind, "%.*s%s", VIEW_ARGS(message), remedy);
    if (status)
        error_format_prefix(&fault->error, "the model endpoint answered HTTP %d", status);
    else
        error_format_prefix(&fault->error, "the model endpoint reported an error");
}
