/* The installation's key: `signing-key.pem` in the state folder, and its public half beside it. */
#pragma once

#include "core/decide/audit/signing.h"

#define IDENTITY_PUBLIC_NAME "signing-key.pub"
#define IDENTITY_MAX_PEM_BYTES KIB(16)

/* Makes the key, and the folder, on first need. A child forked afterwards would hold a copy, so fork first. */
MUST_USE bool identity_open(struct signer **signer, const char *state, struct error *err);
