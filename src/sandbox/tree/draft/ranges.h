/* Shared locks on bytes of an open file or folder. They last until that descriptor is closed, and nothing waits. */
#pragma once

#include "core/base/error.h"

MUST_USE bool ranges_share(int fd, int64_t start, int64_t length);
/* Whether another descriptor, of this process or any other, has locked that byte. */
bool ranges_is_shared(int fd, int64_t byte);
