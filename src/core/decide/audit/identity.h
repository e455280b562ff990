/* Loads or creates the installation's signing key: `signing-key.pem` in the state folder, with its public half beside
 * it. */
#pragma once

#include "core/decide/audit/signing.h"

#define IDENTITY_PUBLIC_NAME "signing-key.pub"
#define IDENTITY_MAX_PEM_BYTES KIB(16)

/* Creates the key and the folder if they are missing. A child forked afterwards would hold a copy of the key, so fork
 * first. */
MUST_USE bool identity_open(struct signer **signer, const char *state, struct error *err);
