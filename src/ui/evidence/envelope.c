#include "ui/evidence/envelope.h"

#include "core/base/base64.h"
#include "core/base/base64_decode.h"
#include "core/base/encoding.h"
#include "core/base/json.h"
#include "core/base/json_raw.h"
#include "ui/evidence/public_key.h"

#define PAYLOAD_TYPE "application/vnd.in-toto+json"

void envelope_free(struct envelope *envelope)
{
    buf_free(&envelope->payload);
    buf_free(&envelope->signature);
}

static void write_signed_bytes(struct buf *out, struct view payload)
{
    buf_format(out, "DSSEv1 %zu " PAYLOAD_TYPE " %zu ", VIEW(PAYLOAD_TYPE).len, payload.len);
    buf_append(out, payload);
}

void envelope_write(struct buf *out, struct view payload, const struct signer *signer)
{
    AUTO_BUF struct buf message = {0};
    AUTO_BUF struct buf signature = {0};
    write_signed_bytes(&message, payload);
    signer_sign(&signature, signer, buf_view(&message));
    buf_append_string(out, "{\"payloadType\":\"" PAYLOAD_TYPE "\",\"payload\":\"");
    base64_encode(out, payload);
    buf_format(out, "\",\"signatures\":[{\"keyid\":\"%s\",\"sig\":\"", public_key_id(signer_public_key(signer)).hex);
    base64_encode(out, buf_view(&signature));
    buf_append_string(out, "\"}]}\n");
}

static bool decode_member(struct buf *out, struct view object, const char *name, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    return (json_unquote(&text, json_raw_member(object, name)) && base64_decode(out, buf_view(&text))) ||
           error_set(err, ERROR_CHECK, "its \"%s\" is missing, or is not base64", name);
}

bool envelope_read(struct envelope *envelope, struct view text, struct error *err)
{
    /* The signature covers the payload alone, so an envelope that was saved again in another encoding is as good. */
    AUTO_BUF struct buf converted = {0};
    if (!encoding_to_utf8(&converted, text, err) || !json_validate(buf_view(&converted), err))
        return error_set(err, ERROR_CHECK, "it is not JSON: %s", err->message);
    struct view top = view_trim(buf_view(&converted));
    if (!json_raw_is(json_raw_member(top, "payloadType"), PAYLOAD_TYPE))
        return error_set(err, ERROR_CHECK, "it is not a DSSE envelope of type " PAYLOAD_TYPE);
    struct json_cursor signatures = json_cursor_of(json_raw_member(top, "signatures"));
    struct view first = {0};
    struct view second = {0};
    if (signatures.object || !json_cursor_next(&signatures, NULL, &first) ||
        json_cursor_next(&signatures, NULL, &second))
        return error_set(err, ERROR_CHECK, "it must have exactly one signature");
    return decode_member(&envelope->signature, first, "sig", err) &&
           decode_member(&envelope->payload, top, "payload", err);
}

bool envelope_is_signed_by(const struct envelope *envelope, const struct public_key *key)
{
    AUTO_BUF struct buf message = {0};
    write_signed_bytes(&message, buf_view(&envelope->payload));
    return public_key_verify(key, buf_view(&message), buf_view(&envelope->signature));
}
