#include "core/decide/audit/key_files.h"

#include "core/base/base64.h"
#include "core/base/base64_decode.h"
#include "core/decide/audit/signing_forms.h"

#include <string.h>

enum { PEM_COLUMNS = 64 };

#define PRIVATE_PREFIX VIEW("\x30\x77\x02\x01\x01\x04\x20")
#define PRIVATE_MIDDLE VIEW("\xa0\x0a" CURVE_NAME "\xa1\x44\x03\x42\x00")

static void signing_write_pem(struct buf *out, const char *label, struct view der)
{
    CLEANUP(buf_wipe) struct buf text = {0};
    buf_reserve(&text, der.len * 2);
    buf_reserve(out, KIB(1));
    base64_encode(&text, der);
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
            return base64_decode(der, buf_view(&text));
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
    while (memcmp(scalar, signing_curve_order, sizeof scalar) >= 0);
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
    buf_append(der, (struct view){(const char *)signer->public_key.point, PUBLIC_KEY_POINT_BYTES});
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

void signer_write_raw(struct buf *out, const struct signer *signer)
{
    size_t length = 0;
    uint8_t *scalar = (uint8_t *)buf_reserve(out, SCALAR_BYTES + PUBLIC_KEY_POINT_BYTES);
    signing_require(psa_export_key(signer->id, scalar, SCALAR_BYTES, &length));
    buf_commit(out, length);
    buf_append(out, (struct view){(const char *)signer->public_key.point, PUBLIC_KEY_POINT_BYTES});
}

void public_key_write_pem(struct buf *out, const struct public_key *key)
{
    AUTO_BUF struct buf der = {0};
    public_key_write_der(&der, key);
    signing_write_pem(out, "PUBLIC KEY", buf_view(&der));
}
