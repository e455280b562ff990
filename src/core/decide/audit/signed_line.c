#include "core/decide/audit/signed_line.h"

#include "core/base/encoding.h"
#include "core/base/json_text.h"

static void write_ending(struct buf *out, struct view signature)
{
    buf_append_string(out, ",\"sig\":\"");
    encoding_base64(out, signature);
    buf_append_string(out, "\"}");
}

void signed_line_finish(struct buf *line, const struct signer *signer)
{
    AUTO_BUF struct buf key = {0};
    AUTO_BUF struct buf signature = {0};
    public_key_write_der(&key, signer_public_key(signer));
    buf_truncate(line, line->len - 1);
    buf_append_string(line, ",\"key\":\"");
    encoding_base64(line, buf_view(&key));
    buf_append_byte(line, '"');
    signer_sign(&signature, signer, buf_view(line));
    write_ending(line, buf_view(&signature));
}

static bool decode_member(struct buf *out, struct view line, const char *name)
{
    AUTO_BUF struct buf text = {0};
    return json_unquote(&text, json_raw_member(view_trim(line), name)) && encoding_from_base64(out, buf_view(&text));
}

bool signed_line_check(struct view line, struct public_key *key, struct error *err)
{
    AUTO_BUF struct buf der = {0};
    AUTO_BUF struct buf signature = {0};
    AUTO_BUF struct buf ending = {0};
    struct public_key named = {0};
    if (!decode_member(&der, line, "key") || !public_key_from_der(&named, buf_view(&der)) ||
        !decode_member(&signature, line, "sig"))
        return error_set(err, ERROR_CHECK, "its key or its signature is missing or malformed");
    if (public_key_is_set(key) && !public_key_equal(key, &named))
        return error_set(err, ERROR_CHECK, "it names another signer, key %.16s and not %.16s",
                         public_key_id(&named).hex, public_key_id(key).hex);
    write_ending(&ending, buf_view(&signature));
    if (!view_ends(line, buf_string(&ending)) ||
        !public_key_verify(&named, view_slice(line, 0, line.len - ending.len), buf_view(&signature)))
        return error_set(err, ERROR_CHECK,
                         "its signature does not hold: it was changed, or an earlier line was and the hashes "
                         "were recomputed");
    *key = named;
    return true;
}
