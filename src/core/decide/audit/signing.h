/* Makes keys and signatures: ECDSA over P-256 with SHA-256, through mbedTLS's PSA interface, in the encodings that
 * `openssl dgst` reads. */
#pragma once

#include "core/base/buf.h"
#include "core/base/digest.h"

enum { PUBLIC_KEY_POINT_BYTES = 65 };

/* A plain value. The zero value is "no key". */
struct public_key {
    uint8_t point[PUBLIC_KEY_POINT_BYTES];
};

struct signer;

/* Reads what signer_write_raw wrote. */
MUST_USE bool signer_from_raw(struct signer **signer, struct view raw, struct error *err);
void signer_free_variable(struct signer **signer);
NEVER_NULL const struct public_key *signer_public_key(const struct signer *signer);
/* Appends the signature of `message`, in DER. */
void signer_sign(struct buf *der, const struct signer *signer, struct view message);

/* A SubjectPublicKeyInfo. */
void public_key_write_der(struct buf *out, const struct public_key *key);
