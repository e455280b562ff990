/* The built-in providers. The table names no model, since ids change faster than releases. */
#pragma once

#include "core/base/json.h"
#include "core/proto/names.h"
#include "core/proto/url.h"

struct provider {
    const char *name;
    const char *base_url; /* NULL where each customer has their own */
    const char *key_variable;
    const char *token_variable; /* a bearer token, used if the key is not set */
    const char *url_variable;
    const char *key_header;     /* up to the key; NULL for the API's usual one */
    const char *const *domains; /* without a base URL: its origins are those below these, over TLS */
    const char *default_path;   /* for a base URL that has none */
    enum api api;
    bool local;       /* runs on this machine, and works without a key */
    bool deployments; /* requests name a deployment, which its list of models does not have */
};

/* Ends with a NULL name. */
extern const struct provider built_in_providers[];

/* NULL if there is none. */
const struct provider *provider_named(const char *name);
/* Whether its key may go there. */
bool provider_owns(const struct provider *provider, const struct url *url);
/* NULL if `name` is NULL, or the variable is unset or blank. */
const char *provider_variable(const char *name);
