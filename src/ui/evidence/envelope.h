/* A DSSE envelope around an in-toto statement, with one ECDSA P-256 signature in DER. */
#pragma once

#include "core/decide/audit/signing.h"

#define ENVELOPE_MAX_BYTES MIB(64)
/* Leaves room for base64. */
#define ENVELOPE_MAX_PAYLOAD MIB(47)

struct envelope {
    struct buf payload;
    struct buf signature;
};

void envelope_free(struct envelope *envelope);
void envelope_write(struct buf *out, struct view payload, const struct signer *signer);
/* Decodes, and vouches for nothing. Anything but such an envelope is ERROR_CHECK. */
MUST_USE bool envelope_read(struct envelope *envelope, struct view text, struct error *err);
MUST_USE bool envelope_is_signed_by(const struct envelope *envelope, const struct public_key *key);
