#include "core/proto/message.h"

enum { HEADER_BYTES = 8 };

void message_free(struct message *message)
{
    json_free_variable(&message->json);
    buf_free(&message->body);
}

cJSON *message_new(const char *type)
{
    cJSON *json = json_new_object();
    json_set_string(json, "type", type);
    return json;
}

bool message_is(const struct message *message, const char *type)
{
    return json_is(message->json, "type", type);
}

/* A length beyond 32 bits saturates, so that the reader refuses it and cannot take its body for further frames. */
static void store_length(char *at, size_t length)
{
    length = size_min(length, UINT32_MAX);
    for (size_t i = 0; i < 4; i++)
        at[i] = (char)(length >> (24 - 8 * i));
}

static size_t load_length(const char *at)
{
    size_t length = 0;
    for (size_t i = 0; i < 4; i++)
        length = length << 8 | (unsigned char)at[i];
    return length;
}

void message_encode(struct buf *out, const cJSON *json, struct view body)
{
    size_t start = out->len;
    buf_reserve(out, HEADER_BYTES);
    buf_commit(out, HEADER_BYTES);
    json_write(out, json);
    store_length(out->data + start, out->len - start - HEADER_BYTES);
    store_length(out->data + start + 4, body.len);
    buf_append(out, body);
}

static bool await_more(struct inbox *inbox)
{
    buf_consume(&inbox->bytes, inbox->decoded);
    inbox->decoded = 0;
    if (inbox->bytes.len == 0 && inbox->bytes.capacity > MIB(1))
        buf_free(&inbox->bytes);
    return true;
}

bool inbox_next(struct inbox *inbox, struct message *message, struct error *err)
{
    message_free(message);
    struct view rest = view_from(buf_view(&inbox->bytes), inbox->decoded);
    if (rest.len < HEADER_BYTES)
        return await_more(inbox);
    size_t json_length = load_length(rest.data);
    size_t body_length = load_length(rest.data + 4);
    if (json_length > JSON_MAX_BYTES || body_length > MESSAGE_MAX_BODY)
        return error_set(err, ERROR_LIMIT, "a message is larger than the limit of %zu bytes", MESSAGE_MAX_BODY);
    size_t body_start = HEADER_BYTES + json_length;
    if (rest.len < body_start + body_length)
        return await_more(inbox);
    if (!json_parse_object(&message->json, view_slice(rest, HEADER_BYTES, body_start), err))
        return error_prefix(err, "a malformed message");
    buf_append(&message->body, view_slice(rest, body_start, body_start + body_length));
    inbox->decoded += body_start + body_length;
    return true;
}

cJSON *message_reply(cJSON *fields, const struct error *failure)
{
    cJSON *reply = fields ? fields : json_new_object();
    json_set_string(reply, "type", "reply");
    json_set_bool(reply, "ok", !failure);
    if (failure)
        message_set_error(reply, failure);
    return reply;
}

void message_set_error(cJSON *json, const struct error *err)
{
    json_set_string(json, "kind", error_kind_name(err->kind));
    json_set_view(json, "message", view_of(err->message));
}

bool message_get_error(const cJSON *json, struct error *err)
{
    return error_set(err, error_kind_named(json_string(json, "kind")), "%s", json_text(json, "message"));
}
