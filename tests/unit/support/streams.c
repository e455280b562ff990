#include "support/streams.h"

#include "support/check.h"
#include "tools/providers/formats.h"

#include <string.h>

enum { EXHAUSTIVE_UP_TO = 1024, SAMPLES = 40 };

const struct wire_format *wire_format_for(enum api api)
{
    const struct wire_format *const *format = wire_formats;
    while (*format && (*format)->api != api)
        format++;
    assert_non_null(*format);
    return *format;
}

void decoded_free(struct decoded *decoded)
{
    history_entry_free(&decoded->answer.entry);
    buf_free(&decoded->reasoning);
    buf_free(&decoded->trace);
    buf_free(&decoded->calls);
}

char *requote(const char *text)
{
    char *copy = string_copy(text);
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    return copy;
}

void frame_events(struct buf *out, struct view lines)
{
    for (struct view line; view_split(&lines, '\n', &line);)
        buf_format(out, "data: %.*s\n\n", VIEW_ARGS(line));
}

static void show(void *context, enum piece piece, struct view text)
{
    struct decoded *decoded = context;
    buf_format(&decoded->trace, "%s(%.*s)", piece == PIECE_TEXT ? "text" : "reasoning", VIEW_ARGS(text));
    if (piece == PIECE_REASONING)
        buf_append(&decoded->reasoning, text);
}

static struct decoded decode(enum api api, struct view stream, size_t first, size_t step)
{
    const struct wire_format *format = wire_format_for(api);
    struct decoded decoded = {.answer.entry.kind = ENTRY_ASSISTANT};
    struct decoder *decoder = format->open(&(struct answer_sink){&decoded.answer, show, &decoded});
    format->feed(decoder, view_slice(stream, 0, first));
    for (size_t at = first; at < stream.len; at += step)
        format->feed(decoder, view_slice(stream, at, at + step));
    decoded.whole = format->close(decoder, &decoded.fault);
    for (size_t i = 0; i < decoded.answer.entry.call_count; i++) {
        const struct call *call = &decoded.answer.entry.calls[i];
        buf_format(&decoded.calls, "%s %s %s\n", buf_string(&call->id), buf_string(&call->name),
                   buf_string(&call->arguments));
    }
    return decoded;
}

static char *summarize(const struct decoded *decoded)
{
    const struct answer *answer = &decoded->answer;
    AUTO_BUF struct buf text = {0};
    history_entry_write(&text, &answer->entry);
    buf_format(&text, " %d %d %lld %lld %d %s %s", decoded->whole, answer->finish, (long long)answer->usage.input,
               (long long)answer->usage.output, decoded->fault.kind, decoded->fault.error.message,
               buf_string(&decoded->trace));
    return buf_take(&text);
}

static void check_split(const char *expected, enum api api, struct view stream, size_t first, size_t step)
{
    AUTO_DECODED struct decoded decoded = decode(api, stream, first, step);
    AUTO_FREE char *actual = summarize(&decoded);
    assert_string_equal(actual, expected);
}

struct decoded decode_at_every_split(enum api api, struct view stream)
{
    struct decoded decoded = decode(api, stream, stream.len, 1);
    AUTO_FREE char *expected = summarize(&decoded);
    check_split(expected, api, stream, 0, 1);
    bool exhaustive = stream.len <= EXHAUSTIVE_UP_TO;
    uint64_t seed = 1;
    for (size_t i = 0; i < (exhaustive ? stream.len : SAMPLES); i++)
        check_split(expected, api, stream, exhaustive ? i : seeded_below(&seed, stream.len), stream.len);
    return decoded;
}
