/* What crosses a channel: a JSON object with a `type`, and raw bytes beside it. docs/protocol.md lists them all.
 * On the wire: the JSON's length and the body's length, 32 bits each and big-endian, then the two. */
#pragma once

#include "core/base/json.h"

#define MESSAGE_MAX_BODY MIB(64)

struct message {
    cJSON *json;
    struct buf body;
};

/* Bytes received and not yet decoded. Append to `bytes`. */
struct inbox {
    struct buf bytes;
    size_t decoded;
};

#define AUTO_MESSAGE CLEANUP(message_free)

void message_free(struct message *message);
/* A new object that holds only `type`. */
NEVER_NULL cJSON *message_new(const char *type);
bool message_is(const struct message *message, const char *type);
void message_encode(struct buf *out, const cJSON *json, struct view body);

/* Replaces `message` with the next one; its `json` is NULL until a whole frame is there. After a failure the stream is
 * beyond use. */
MUST_USE bool inbox_next(struct inbox *inbox, struct message *message, struct error *err);

/* Turns `fields`, which may be NULL, into a `reply`. `failure` is NULL on success. */
NEVER_NULL cJSON *message_reply(cJSON *fields, const struct error *failure);
/* An error travels as the members `kind` and `message`. */
void message_set_error(cJSON *json, const struct error *err);
/* Fills `err` from those members and returns false. */
bool message_get_error(const cJSON *json, struct error *err);
