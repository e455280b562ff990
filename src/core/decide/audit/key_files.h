/* Makes keys, and writes and reads the forms in which they are kept. The gate is only handed one. */
#pragma once

#include "core/decide/audit/signing.h"

#define AUTO_SIGNER CLEANUP(signer_free_variable)

/* A new random key, in memory alone. The installation's own comes from audit/identity.h. */
NEVER_NULL struct signer *signer_new(void);
/* Reads what signer_write_pem wrote: SEC 1, "EC PRIVATE KEY". */
MUST_USE bool signer_from_pem(struct signer **signer, struct view pem, struct error *err);
/* Writes the private key. Pass an empty buffer, and wipe it afterwards. */
void signer_write_pem(struct buf *out, const struct signer *signer);
/* The secret number and then the public point, as holdfast-store hands the key to the gate. */
void signer_write_raw(struct buf *out, const struct signer *signer);
/* A SubjectPublicKeyInfo, "PUBLIC KEY". */
void public_key_write_pem(struct buf *out, const struct public_key *key);
