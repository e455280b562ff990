/* Names runs and conversations. */
#pragma once

#include "core/base/memory.h"

/* A new id such as 20261225-045018-2503f9a1c: they sort by time, to the millisecond. The caller frees it. */
NEVER_NULL char *ids_new(void);
