/* A sandbox's environment: an allow-list, with pagers, editors and prompts neutralised. */
#pragma once

#include "core/base/strings.h"

/* Fills an empty list with NAME=value. `passed`, unless NULL, holds further ones in that form. */
void environment_build(struct strings *environment, const char *home, const struct strings *passed);
/* Names the proxy on that port of the loopback, in each spelling that programs read, for all but the loopback itself.
 */
void environment_name_proxy(struct strings *environment, uint16_t port);
/* Lent; "" if it is not set. */
const char *environment_get(const struct strings *environment, const char *name);
/* Replaces any earlier value. */
void environment_set(struct strings *environment, const char *name, const char *value);
/* The same, from NAME=value. */
void environment_assign(struct strings *environment, const char *assignment);
