/* Which model endpoint the flags and the config name, and its key. */
#pragma once

#include "core/proto/endpoint.h"
#include "core/proto/options.h"
#include "core/store/config.h"

/* ERROR_NOT_FOUND if neither flags nor config name an endpoint; ERROR_USAGE if they name one that cannot work (no such
 * provider, no key, a bad URL). Both say what to do. `model` is NULL if none is named. */
MUST_USE bool endpoint_locate(struct endpoint *endpoint, const struct options *options, const struct config *config,
                              struct error *err);
/* Adds all of it to `json`, the key too. */
void endpoint_encode(cJSON *json, const struct endpoint *endpoint);
/* Appends the variables from which a key is taken when no profile names one. */
void endpoint_list_key_variables(struct strings *names);
