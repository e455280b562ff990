/* Every credential that Holdfast could use on this machine, whether or not this run does. */
#pragma once

#include "core/store/config.h"

/* Both are lent for the call. */
typedef void credential_found(void *context, const char *name, struct view value);

/* Visits the keys of built-in and configured providers, and the passwords in proxy variables. One that cannot be read
 * is passed over. ERROR_USAGE if the config's `variables` names a variable that holds one. */
MUST_USE bool credentials_visit(const struct config *config, credential_found *found, void *context, struct error *err);
/* The same for one more variable, which is not visited if it is unset or empty. */
MUST_USE bool credentials_visit_variable(const struct config *config, const char *name, credential_found *found,
                                         void *context, struct error *err);
