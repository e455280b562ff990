#include "ui/evidence/public_key.h"

#include "core/base/base64.h"
#include "core/base/base64_decode.h"
#include "core/base/encoding.h"
#include "core/base/json_raw.h"
#include "core/base/json_text.h"
#include "core/decide/audit/identity.h"
#include "core/decide/audit/signed_line.h"
#include "core/decide/audit/signing_forms.h"
#include "core/os/file.h"

#include <string.h>

static bool public_key_import(psa_key_id_t *id, const struct public_key *key)
{
    psa_key_attributes_t attributes =
        signing_key_attributes(PSA_KEY_TYPE_ECC_PUBLIC_KEY(PSA_ECC_FAMILY_SECP_R1), PSA_KEY_USAGE_VERIFY_MESSAGE);
    return psa_import_key(&attributes, key->point, sizeof key->point, id) == PSA_SUCCESS;
}

/* Lenient, since the caller writes the signature again and compares. */
static bool public_key_read_integer(uint8_t number[SCALAR_BYTES], struct view *rest)
{
    if (rest->len < 2)
        return false;
    size_t end = 2 + (size_t)(uint8_t)rest->data[1];
    struct view digits = view_slice(*rest, 2, end);
    if (digits.len > SCALAR_BYTES)
        digits = view_from(digits, digits.len - SCALAR_BYTES);
    if (digits.len)
        memcpy(number + SCALAR_BYTES - digits.len, digits.data, digits.len);
    *rest = view_from(*rest, end);
    return true;
}

bool public_key_verify(const struct public_key *key, struct view message, struct view der)
{
    struct signature signature = {0};
    struct view rest = view_from(der, 2);
    AUTO_BUF struct buf again = {0};
    psa_key_id_t id = 0;
    if (!public_key_read_integer(signature.r, &rest) || !public_key_read_integer(signature.s, &rest))
        return false;
    signing_write_signature(&again, &signature);
    if (!view_equal(buf_view(&again), der) || !public_key_import(&id, key))
        return false;
    psa_status_t status = psa_verify_message(id, ALGORITHM, (const uint8_t *)message.data, message.len,
                                             (const uint8_t *)&signature, sizeof signature);
    psa_destroy_key(id);
    return status == PSA_SUCCESS;
}

bool public_key_is_set(const struct public_key *key)
{
    return key->point[0] != 0;
}

bool public_key_equal(const struct public_key *left, const struct public_key *right)
{
    return public_key_is_set(left) && memcmp(left->point, right->point, sizeof left->point) == 0;
}

struct digest public_key_id(const struct public_key *key)
{
    AUTO_BUF struct buf der = {0};
    public_key_write_der(&der, key);
    return digest_of(buf_view(&der));
}

bool public_key_from_der(struct public_key *key, struct view der)
{
    struct public_key found;
    psa_key_id_t id = 0;
    if (der.len != PUBLIC_PREFIX.len + sizeof found.point ||
        !view_equal(view_slice(der, 0, PUBLIC_PREFIX.len), PUBLIC_PREFIX))
        return false;
    memcpy(found.point, der.data + PUBLIC_PREFIX.len, sizeof found.point);
    if (!public_key_import(&id, &found))
        return false;
    psa_destroy_key(id);
    *key = found;
    return true;
}

bool public_key_from_pem(struct public_key *key, struct view pem, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf der = {0};
    if (!encoding_to_utf8(&text, pem, NULL) || !signing_read_pem(&der, "PUBLIC KEY", buf_view(&text)))
        return error_set(err, ERROR_INVALID,
                         "it is not a public key in PEM; `holdfast evidence key` prints one where the log was made");
    return public_key_from_der(key, buf_view(&der)) || error_set(err, ERROR_INVALID, "it is not a P-256 key");
}

bool identity_read_public_key(struct public_key *key, const char *path, struct error *err)
{
    AUTO_BUF struct buf pem = {0};
    return file_read(&pem, path, IDENTITY_MAX_PEM_BYTES, err) &&
           (public_key_from_pem(key, buf_view(&pem), err) || error_prefix(err, "%s", path));
}

bool identity_public_key(struct public_key *key, const char *state, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/" IDENTITY_PUBLIC_NAME, state);
    return identity_read_public_key(key, path, err);
}

static bool public_key_decode_member(struct buf *out, struct view line, const char *name)
{
    AUTO_BUF struct buf text = {0};
    return json_unquote(&text, json_raw_member(view_trim(line), name)) && base64_decode(out, buf_view(&text));
}

bool signed_line_check(struct view line, struct public_key *key, struct error *err)
{
    AUTO_BUF struct buf der = {0};
    AUTO_BUF struct buf signature = {0};
    AUTO_BUF struct buf ending = {0};
    struct public_key named = {0};
    if (!public_key_decode_member(&der, line, "key") || !public_key_from_der(&named, buf_view(&der)) ||
        !public_key_decode_member(&signature, line, "sig"))
        return error_set(err, ERROR_CHECK, "its key or its signature is missing or malformed");
    if (public_key_is_set(key) && !public_key_equal(key, &named))
        return error_set(err, ERROR_CHECK, "it names another signer, key %.16s and not %.16s",
                         public_key_id(&named).hex, public_key_id(key).hex);
    signed_line_write_ending(&ending, buf_view(&signature));
    if (!view_ends(line, buf_string(&ending)) ||
        !public_key_verify(&named, view_slice(line, 0, line.len - ending.len), buf_view(&signature)))
        return error_set(err, ERROR_CHECK,
                         "its signature does not hold: it was changed, or an earlier line was and the hashes "
                         "were recomputed");
    *key = named;
    return true;
}
