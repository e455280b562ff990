/* What the two forms of holdfast-records share. */
#pragma once

#include "core/os/confine/confine.h"
#include "core/os/service.h"

/* Confines the process to these paths, and opens the channel to the gate. */
NEVER_NULL struct service *keeper_open(struct loop *loop, const struct strings *readable,
                                       const struct strings *writable, const struct service_setup *setup);
/* Replies with words for the person. `level` is "info" or "warning". */
PRINTF_LIKE(3, 4) void keeper_reply(struct task *task, const char *level, const char *format, ...);
/* For the order `finish`: sends the replies that the channel takes at once, and exits. */
_Noreturn void keeper_finish(struct service *service);
