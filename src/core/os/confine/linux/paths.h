/* The Landlock half of a worker's confinement: which paths it may use, and which processes it may signal. */
#pragma once

#include "core/os/confine/confine.h"

/* Applies as much as the kernel can. It needs no_new_privs. */
MUST_USE bool paths_confine(const struct confinement *confinement, struct error *err);
/* What that leaves open on this kernel, in words, or NULL. */
const char *paths_shortfall(unsigned powers);
