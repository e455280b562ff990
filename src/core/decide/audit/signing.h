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

#define AUTO_SIGNER CLEANUP(signer_free_variable)

/* A new random key, in memory alone. The installation's own comes from audit/identity.h. */
NEVER_NULL struct signer *signer_new(void);
/* Reads what signer_write_pem wrote: SEC 1, "EC PRIVATE KEY". */
MUST_USE bool signer_from_pem(struct signer **signer, struct view pem, struct error *err);
/* Writes the private key. Pass an empty buffer, and wipe it afterwards. */
void signer_write_pem(struct buf *out, const struct signer *signer);
/* The secret number and then the public point, as holdfast-store hands the key to the gate. */
void signer_write_raw(struct buf *out, const struct signer *signer);
MUST_USE bool signer_from_raw(struct signer **signer, struct view raw, struct error *err);
void signer_free_variable(struct signer **signer);
NEVER_NULL const struct public_key *signer_public_key(const struct signer *signer);
/* Appends the signature of `message`, in DER. */
void signer_sign(struct buf *der, const struct signer *signer, struct view message);

/* DER and PEM are a SubjectPublicKeyInfo, "PUBLIC KEY". */
void public_key_write_der(struct buf *out, const struct public_key *key);
void public_key_write_pem(struct buf *out, const struct public_key *key);
