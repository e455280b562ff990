#include "core/decide/audit/signing.h"

#include "core/base/encoding.h"
#include "core/decide/audit/signing_forms.h"

#include <stdlib.h>
#include <string.h>

enum { PEM_COLUMNS = 64, DER_INTEGER = 0x02, DER_SEQUENCE = 0x30 };

#define PRIVATE_PREFIX VIEW("\x30\x77\x02\x01\x01\x04\x20")
#define PRIVATE_MIDDLE VIEW("\xa0\x0a" CURVE_NAME "\xa1\x44\x03\x42\x00")

static const uint8_t curve_order[SCALAR_BYTES] = {0xff, 0xff, 0xff, 0xff, 0x00, 0x00, 0x00, 0x00, 0xff, 0xff, 0xff,
                                                  0xff, 0xff, 0xff, 0xff, 0xff, 0xbc, 0xe6, 0xfa, 0xad, 0xa7, 0x17,
                                                  0x9e, 0x84, 0xf3, 0xb9, 0xca, 0xc2, 0xfc, 0x63, 0x25, 0x51};

struct signer {
    psa_key_id_t id;
    struct public_key public_key;
};

static void signing_require(psa_status_t status)
{
    if (status != PSA_SUCCESS)
        abort();
}

static struct view signing_bytes_at(const uint8_t *bytes, size_t count)
{
    return (struct view){(const char *)bytes, count};
}

psa_key_attributes_t signing_key_attributes(psa_key_type_t type, psa_key_usage_t usage)
{
    digest_prepare();
    psa_key_attributes_t attributes = psa_key_attributes_init();
    psa_set_key_type(&attributes, type);
    psa_set_key_bits(&attributes, (size_t)SCALAR_BYTES * 8);
    psa_set_key_algorithm(&attributes, ALGORITHM);
    psa_set_key_usage_flags(&attributes, usage);
    return attributes;
}

static psa_key_attributes_t signing_private_attributes(void)
{
    return signing_key_attributes(PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_SECP_R1),
                                  PSA_KEY_USAGE_SIGN_MESSAGE | PSA_KEY_USAGE_EXPORT);
}

static void signing_write_pem(struct buf *out, const char *label, struct view der)
{
    CLEANUP(buf_wipe) struct buf text = {0};
    buf_reserve(&text, der.len * 2);
    buf_reserve(out, KIB(1));
    encoding_base64(&text, der);
    buf_format(out, "-----BEGIN %s-----\n", label);
    for (size_t at = 0; at < text.len; at += PEM_COLUMNS) {
        buf_append(out, view_slice(buf_view(&text), at, at + PEM_COLUMNS));
        buf_append_byte(out, '\n');
    }
    buf_format(out, "-----END %s-----\n", label);
}

bool signing_read_pem(struct buf *der, const char *label, struct view pem)
{
    AUTO_FREE char *begin = string_format("-----BEGIN %s-----", label);
    AUTO_FREE char *end = string_format("-----END %s-----", label);
    CLEANUP(buf_wipe) struct buf text = {0};
    buf_reserve(&text, pem.len);
    buf_reserve(der, pem.len);
    bool inside = false;
    for (struct view line; view_split(&pem, '\n', &line);) {
        line = view_trim(line);
        if (!inside)
            inside = view_is(line, begin);
        else if (view_is(line, end))
            return encoding_from_base64(der, buf_view(&text));
        else
            buf_append(&text, line);
    }
    return false;
}

static struct signer *signer_of(psa_key_id_t id)
{
    struct signer *signer = memory_new(1, sizeof *signer);
    size_t length = 0;
    signer->id = id;
    signing_require(psa_export_public_key(id, signer->public_key.point, sizeof signer->public_key.point, &length));
    return signer;
}

struct signer *signer_new(void)
{
    psa_key_attributes_t attributes = signing_private_attributes();
    psa_key_id_t id = 0;
    uint8_t scalar[SCALAR_BYTES];
    do
        random_fill(scalar, sizeof scalar);
    while (memcmp(scalar, curve_order, sizeof scalar) >= 0);
    signing_require(psa_import_key(&attributes, scalar, sizeof scalar, &id));
    memory_wipe(scalar, sizeof scalar);
    return signer_of(id);
}

static void signing_write_private_der(struct buf *der, const struct signer *signer)
{
    size_t length = 0;
    buf_reserve(der, KIB(1));
    buf_append(der, PRIVATE_PREFIX);
    signing_require(psa_export_key(signer->id, (uint8_t *)buf_reserve(der, SCALAR_BYTES), SCALAR_BYTES, &length));
    buf_commit(der, length);
    buf_append(der, PRIVATE_MIDDLE);
    buf_append(der, signing_bytes_at(signer->public_key.point, PUBLIC_KEY_POINT_BYTES));
}

bool signer_from_pem(struct signer **signer, struct view pem, struct error *err)
{
    CLEANUP(buf_wipe) struct buf der = {0};
    CLEANUP(buf_wipe) struct buf again = {0};
    psa_key_attributes_t attributes = signing_private_attributes();
    psa_key_id_t id = 0;
    if (!signing_read_pem(&der, "EC PRIVATE KEY", pem) || der.len < PRIVATE_PREFIX.len + SCALAR_BYTES ||
        psa_import_key(&attributes, (const uint8_t *)der.data + PRIVATE_PREFIX.len, SCALAR_BYTES, &id) != PSA_SUCCESS)
        return error_set(err, ERROR_INVALID, "it is not a P-256 key in PEM that starts \"BEGIN EC PRIVATE KEY\"");
    *signer = signer_of(id);
    signing_write_private_der(&again, *signer);
    if (view_equal(buf_view(&again), buf_view(&der)))
        return true;
    signer_free_variable(signer);
    return error_set(err, ERROR_INVALID, "it is damaged, or its curve is not P-256");
}

void signer_write_pem(struct buf *out, const struct signer *signer)
{
    CLEANUP(buf_wipe) struct buf der = {0};
    signing_write_private_der(&der, signer);
    signing_write_pem(out, "EC PRIVATE KEY", buf_view(&der));
}

void signer_free_variable(struct signer **signer)
{
    if (*signer)
        psa_destroy_key((*signer)->id);
    free(*signer);
    *signer = NULL;
}

const struct public_key *signer_public_key(const struct signer *signer)
{
    return &signer->public_key;
}

static void signing_write_integer(struct buf *out, const uint8_t number[SCALAR_BYTES])
{
    size_t skipped = 0;
    while (skipped < SCALAR_BYTES - 1 && number[skipped] == 0)
        skipped++;
    bool padded = number[skipped] & 0x80;
    buf_append_byte(out, DER_INTEGER);
    buf_append_byte(out, (char)(SCALAR_BYTES - skipped + padded));
    if (padded)
        buf_append_byte(out, 0);
    buf_append(out, signing_bytes_at(number + skipped, SCALAR_BYTES - skipped));
}

void signing_write_signature(struct buf *der, const struct signature *signature)
{
    uint8_t negated[SCALAR_BYTES];
    int borrow = 0;
    for (size_t i = SCALAR_BYTES; i-- > 0;) {
        int difference = curve_order[i] - signature->s[i] - borrow;
        borrow = difference < 0;
        negated[i] = (uint8_t)difference;
    }
    AUTO_BUF struct buf numbers = {0};
    signing_write_integer(&numbers, signature->r);
    signing_write_integer(&numbers, memcmp(negated, signature->s, SCALAR_BYTES) < 0 ? negated : signature->s);
    buf_append_byte(der, DER_SEQUENCE);
    buf_append_byte(der, (char)numbers.len);
    buf_append(der, buf_view(&numbers));
}

void signer_sign(struct buf *der, const struct signer *signer, struct view message)
{
    struct signature signature;
    size_t length = 0;
    signing_require(psa_sign_message(signer->id, ALGORITHM, (const uint8_t *)message.data, message.len,
                                     (uint8_t *)&signature, sizeof signature, &length));
    signing_write_signature(der, &signature);
}

void public_key_write_der(struct buf *out, const struct public_key *key)
{
    buf_append(out, PUBLIC_PREFIX);
    buf_append(out, signing_bytes_at(key->point, sizeof key->point));
}

void public_key_write_pem(struct buf *out, const struct public_key *key)
{
    AUTO_BUF struct buf der = {0};
    public_key_write_der(&der, key);
    signing_write_pem(out, "PUBLIC KEY", buf_view(&der));
}
