/* The company proxy, as the usual environment variables name it. */
#pragma once

#include "core/proto/upstream.h"

/* The lower-case spelling of each variable wins over the upper-case one. */
struct upstream upstream_from_environment(void);
