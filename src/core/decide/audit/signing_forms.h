/* The algorithm and the encodings that signing shares with ui/evidence/public_key.h, which checks signatures. */
#pragma once

#include "core/decide/audit/signing.h"

#include <psa/crypto.h>

enum { SCALAR_BYTES = 32 };

/* A predictable nonce would reveal the key, so it is derived as in RFC 6979 and does not depend on the library's random
 * generator. */
#define ALGORITHM PSA_ALG_DETERMINISTIC_ECDSA(PSA_ALG_SHA_256)
#define CURVE_NAME "\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07"
/* Only one curve is used, so each DER structure is a fixed sequence of bytes around the numbers. */
#define PUBLIC_PREFIX VIEW("\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01" CURVE_NAME "\x03\x42\x00")

/* A signature in the layout that PSA writes. */
struct signature {
    uint8_t r[SCALAR_BYTES];
    uint8_t s[SCALAR_BYTES];
};

struct signer {
    psa_key_id_t id;
    struct public_key public_key;
};

extern const uint8_t signing_curve_order[SCALAR_BYTES];

/* Aborts on a failure. */
void signing_require(psa_status_t status);
psa_key_attributes_t signing_private_attributes(void);
psa_key_attributes_t signing_key_attributes(psa_key_type_t type, psa_key_usage_t usage);
MUST_USE bool signing_read_pem(struct buf *der, const char *label, struct view pem);
/* Appends the signature in DER, normalised to the lower of s and its negation. */
void signing_write_signature(struct buf *der, const struct signature *signature);
