#include "core/decide/audit/signing.h"

#include "core/decide/audit/signing_forms.h"

#include <stdlib.h>
#include <string.h>

enum { DER_INTEGER = 0x02, DER_SEQUENCE = 0x30 };

const uint8_t signing_curve_order[SCALAR_BYTES] = {0xff, 0xff, 0xff, 0xff, 0x00, 0x00, 0x00, 0x00, 0xff, 0xff, 0xff,
                                                   0xff, 0xff, 0xff, 0xff, 0xff, 0xbc, 0xe6, 0xfa, 0xad, 0xa7, 0x17,
                                                   0x9e, 0x84, 0xf3, 0xb9, 0xca, 0xc2, 0xfc, 0x63, 0x25, 0x51};

void signing_require(psa_status_t status)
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

psa_key_attributes_t signing_private_attributes(void)
{
    return signing_key_attributes(PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_SECP_R1),
                                  PSA_KEY_USAGE_SIGN_MESSAGE | PSA_KEY_USAGE_EXPORT);
}

bool signer_from_raw(struct signer **signer, struct view raw, struct error *err)
{
    psa_key_attributes_t attributes = signing_private_attributes();
    psa_key_id_t id = 0;
    if (raw.len != SCALAR_BYTES + PUBLIC_KEY_POINT_BYTES ||
        psa_import_key(&attributes, (const uint8_t *)raw.data, SCALAR_BYTES, &id) != PSA_SUCCESS)
        return error_set(err, ERROR_INVALID, "the signing key is not a P-256 key");
    *signer = memory_new(1, sizeof **signer);
    (*signer)->id = id;
    memcpy((*signer)->public_key.point, raw.data + SCALAR_BYTES, PUBLIC_KEY_POINT_BYTES);
    return true;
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
        int difference = signing_curve_order[i] - signature->s[i] - borrow;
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
