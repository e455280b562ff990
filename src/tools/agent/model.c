#include "tools/agent/model.h"

#include "core/base/digest.h"
#include "core/os/clock.h"
#include "core/proto/event.h"
#include "tools/agent/retry.h"
#include "tools/agent/window.h"

#define ERROR_BODY_MAX KIB(64)
/* Real text has three to five bytes a token. The floor is what the smallest common context holds at this ratio. */
#define SUSPECT_BYTES_A_TOKEN ((size_t)8)
#define SUSPECT_FROM_BYTES KIB(16)

/* One request and its response. */
struct attempt {
    const struct history *history;
    bool aside;
    const struct wire_format *format;
    struct decoder *decoder;
    int status;
    cJSON *headers;
    struct buf error_body;
    struct fault fault;
};

static void attempt_free(struct attempt *attempt)
{
    json_free_variable(&attempt->headers);
    buf_free(&attempt->error_body);
}

static bool is_success(int status)
{
    return status >= 200 && status < 300;
}

static void show_piece(void *link, enum piece piece, struct view text)
{
    link_show(link, piece == PIECE_TEXT ? EVENT_ASSISTANT_TEXT : EVENT_REASONING, text);
}

static void hide_piece(void *link, enum piece piece, struct view text)
{
    (void)link;
    (void)piece;
    (void)text;
}

static void take_chunk(void *context, const struct message *chunk)
{
    struct attempt *attempt = context;
    if (attempt->status == 0) {
        const cJSON *headers = json_get(chunk->json, "headers");
        attempt->status = (int)json_integer(chunk->json, "status", -1);
        attempt->headers = headers ? json_copy(headers) : NULL;
    }
    struct view bytes = buf_view(&chunk->body);
    if (is_success(attempt->status))
        attempt->format->feed(attempt->decoder, bytes);
    else
        buf_append(&attempt->error_body, view_slice(bytes, 0, ERROR_BODY_MAX - attempt->error_body.len));
}

/* Who is asked. The MCP tools can change within a conversation, and reasoning that was signed for other tools must be
 * left out as another model's is. The models that take a thinking budget sign no tools, and need theirs back. */
static void write_source(struct buf *out, const struct agent *agent, const struct wire_format *format)
{
    const cJSON *settings = agent->link.settings;
    buf_format(out, "%s %s %s %s", api_names[format->api], json_text(settings, "provider"),
               json_text(settings, "origin"), json_text(settings, "model"));
    if (!format->signs_tools || json_is(settings, "thinking", "enabled"))
        return;
    AUTO_BUF struct buf tools = {0};
    json_write(&tools, agent->tools);
    struct digest digest = digest_of(buf_view(&tools));
    buf_format(out, " %.16s", digest.hex);
}

static void send_request(struct agent *agent, const struct attempt *attempt, struct buf *source)
{
    const struct wire_format *format = attempt->format;
    const cJSON *settings = agent->link.settings;
    write_source(source, agent, format);
    AUTO_BUF struct buf body = {0};
    struct model_request request = {
        .model = json_text(settings, "model"),
        .source = buf_string(source),
        .history = attempt->history,
        .tools = attempt->aside ? NULL : agent->tools,
        .provider = json_text(settings, "provider"),
        .effort = json_string(settings, "effort"),
        .thinking = json_string(settings, "thinking"),
        .max_output = json_integer(settings, "max_output", 0),
        .session_id = json_string(settings, "session_id"),
    };
    format->write_request(&body, &request);
    AUTO_JSON cJSON *message = message_new("model");
    link_ask(&agent->link, message, buf_view(&body));
}

static bool attempt_run(struct attempt *attempt, struct agent *agent, struct answer *answer)
{
    const struct wire_format *format = attempt->format;
    send_request(agent, attempt, &answer->entry.source);
    AUTO_MESSAGE struct message reply = {0};
    struct error failure = {0};
    attempt->decoder =
        format->open(&(struct answer_sink){answer, attempt->aside ? hide_piece : show_piece, &agent->link});
    bool transferred = link_await_reply(&agent->link, &reply, take_chunk, attempt, &failure);
    bool whole = format->close(attempt->decoder, &attempt->fault);

    bool broken = !transferred && (failure.kind == ERROR_NETWORK || failure.kind == ERROR_TIMEOUT);
    if (!transferred && !broken) {
        /* The gate's own refusal, which no header may turn into a retry. */
        json_free_variable(&attempt->headers);
        attempt->fault = (struct fault){FAULT_LASTING, failure};
    } else if (attempt->status != 0 && !is_success(attempt->status)) {
        format->explain(&attempt->fault, attempt->status, buf_view(&attempt->error_body));
    } else if (broken) {
        attempt->fault = (struct fault){FAULT_PASSING, failure};
    }
    return transferred && whole;
}

static void report_usage(struct agent *agent, const struct usage *usage)
{
    if (!usage->known)
        return;
    AUTO_JSON cJSON *event = event_new(EVENT_USAGE);
    json_set_integer(event, "input_tokens", usage->input);
    json_set_integer(event, "output_tokens", usage->output);
    if (usage->cached > 0)
        json_set_integer(event, "cached_tokens", usage->cached);
    if (usage->cache_write > 0)
        json_set_integer(event, "cache_write_tokens", usage->cache_write);
    if (usage->cost_known)
        json_set_number(event, "cost_usd", usage->cost);
    if (usage->reasoning > 0)
        json_set_integer(event, "reasoning_tokens", usage->reasoning);
    link_send(&agent->link, event, VIEW(""));
}

static void warn_of_truncation(struct agent *agent, const struct usage *usage, size_t sent)
{
    if (agent->warned_of_truncation || usage->input <= 0 || sent < SUSPECT_FROM_BYTES ||
        (size_t)usage->input >= sent / SUSPECT_BYTES_A_TOKEN)
        return;
    agent->warned_of_truncation = true;
    link_warn(&agent->link,
              "The server counted only %lld input tokens for %zu bytes of conversation, so it may be dropping part of "
              "it. Raise its context size (for Ollama, set OLLAMA_CONTEXT_LENGTH on the server).",
              (long long)usage->input, sent);
}

static void announce_retry(struct link *link, const struct error *cause, int retry, int64_t wait_ms)
{
    AUTO_BUF struct buf text = {0};
    buf_format(&text, "Retry %d of %d in %.1f s: %s", retry, RETRY_MAX, (double)wait_ms / 1000, cause->message);
    AUTO_JSON cJSON *notice = event_new(EVENT_NOTICE);
    json_set_string(notice, "level", "warning");
    json_set_view(notice, "message", buf_view(&text));
    json_set_bool(notice, "retry", true);
    link_send(link, notice, VIEW(""));
}

static const struct wire_format *find_format(const struct agent *agent)
{
    for (const struct wire_format *const *format = agent->parts->formats; *format; format++)
        if (json_is(agent->link.settings, "api", api_names[(*format)->api]))
            return *format;
    return NULL;
}

static enum asked model_ask_with_retries(struct agent *agent, const struct history *history, bool aside,
                                         struct answer *answer, struct error *err)
{
    for (int retry = 1;; retry++) {
        CLEANUP(attempt_free)
        struct attempt attempt = {.history = history, .aside = aside, .format = find_format(agent)};
        if (!attempt.format) {
            error_format(err, ERROR_USAGE, "this version does not speak the \"%s\" API",
                         json_text(agent->link.settings, "api"));
            return ASKED_FAILED;
        }
        bool answered = attempt_run(&attempt, agent, answer);
        report_usage(agent, &answer->usage);
        if (answered) {
            warn_of_truncation(agent, &answer->usage, history_size(history));
            return ASKED_ANSWERED;
        }
        *err = attempt.fault.error;
        if (!link_may_continue(&agent->link, err))
            return ASKED_FAILED;
        if (!retry_may_help(&attempt.fault, attempt.headers))
            return attempt.fault.kind == FAULT_OVERFLOW ? ASKED_OVERFLOWED : ASKED_FAILED;
        if (retry > RETRY_MAX) {
            error_format_prefix(err, "gave up after %d attempts", retry);
            return ASKED_FAILED;
        }
        int64_t wait_ms = retry_wait_ms(retry, attempt.headers, clock_wall_ms());
        announce_retry(&agent->link, err, retry, wait_ms);
        history_entry_free(&answer->entry);
        *answer = (struct answer){0};
        if (!link_pause(&agent->link, wait_ms, err))
            return ASKED_FAILED;
    }
}

enum asked model_ask(struct agent *agent, struct answer *answer, struct error *err)
{
    bool alternate = json_is(agent->link.settings, "api", api_names[API_CHAT]);
    AUTO_WINDOW struct window window = window_of(&agent->history, alternate);
    enum asked asked = model_ask_with_retries(agent, &window.history, false, answer, err);
    if (asked == ASKED_ANSWERED && answer->usage.input > 0)
        agent->fill = (struct fill){answer->usage.input + answer->usage.output,
                                    history_size(&window.history) + history_size(&(struct history){&answer->entry, 1})};
    return asked;
}

enum asked model_ask_aside(struct agent *agent, const struct history *question, struct answer *answer,
                           struct error *err)
{
    return model_ask_with_retries(agent, question, true, answer, err);
}
