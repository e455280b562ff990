/* What the two forms of holdfast-records share. */
#pragma once

#include "core/os/confine/confine.h"
#include "core/os/service.h"

/* Confines the process to these paths, and opens the channel to the gate. */
NEVER_NULL struct service *keeper_open(struct loop *loop, const struct strings *readable,
                                       const struct strings *writable, const struct service_setup *setup);
/* Replies with words for the person. `level` is "info" or "warning". Takes `fields`, which may be NULL. */
PRINTF_LIKE(4, 5) void keeper_reply(struct task *task, cJSON *fields, const char *level, const char *format, ...);
/* The order `finish`. Orders are served in turn, so its reply says that all before it have been saved. */
void keeper_serve_finish(void *context, struct task *task, struct message *order);
