/* The installation's key: `signing-key.pem` in the state folder, and its public half beside it. */
#pragma once

#include "core/decide/audit/signing.h"

/* Makes the key, and the folder, on first need. A child forked afterwards would hold a copy, so fork first. */
MUST_USE bool identity_open(struct signer **signer, const char *state, struct error *err);
/* Reads the public half alone. ERROR_NOT_FOUND if nothing was ever signed here. */
MUST_USE bool identity_public_key(struct public_key *key, const char *state, struct error *err);
/* Reads any public key in PEM, as for `--key`. */
MUST_USE bool identity_read_public_key(struct public_key *key, const char *path, struct error *err);
