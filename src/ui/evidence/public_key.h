/* Reads public keys, and checks the signatures that core/decide/audit makes. */
#pragma once

#include "core/decide/audit/signing.h"

/* Anyone can turn an ECDSA signature into a second valid one. This accepts only the one that signer_sign makes, with
 * the lower s in minimal DER, so that no byte of a signed line can change unnoticed. */
MUST_USE bool public_key_verify(const struct public_key *key, struct view message, struct view der);
bool public_key_is_set(const struct public_key *key);
bool public_key_equal(const struct public_key *left, const struct public_key *right);
/* The SHA-256 of its DER form. */
struct digest public_key_id(const struct public_key *key);
MUST_USE bool public_key_from_der(struct public_key *key, struct view der);
/* Takes a file's bytes as people save them: with CRLF, a byte order mark or as UTF-16. */
MUST_USE bool public_key_from_pem(struct public_key *key, struct view pem, struct error *err);

/* Reads the public half alone. ERROR_NOT_FOUND if nothing was ever signed here. */
MUST_USE bool identity_public_key(struct public_key *key, const char *state, struct error *err);
/* Reads any public key in PEM, as for `--key`. */
MUST_USE bool identity_read_public_key(struct public_key *key, const char *path, struct error *err);

/* `line` is validated JSON. If `*key` is set, it must be the signer; if not, it becomes the key that the line names.
 * A failure is ERROR_CHECK. */
MUST_USE bool signed_line_check(struct view line, struct public_key *key, struct error *err);
