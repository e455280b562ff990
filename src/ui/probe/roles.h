/* The probe of `process_isolation`. The real agent program, and a child that confines itself as the ui does, each make
 * the attempts of core/os/attempts.h. */
#pragma once

#include "core/base/json.h"
#include "core/os/loop.h"

struct roles_probe;

/* They try to open `folder`, and to connect to `port`. */
NEVER_NULL struct roles_probe *roles_probe_start(struct loop *loop, const char *helpers, const char *folder,
                                                 uint16_t port);
bool roles_probe_is_over(const struct roles_probe *probe);
/* Ends both processes, adds what they showed to `findings`, and frees the probe. */
void roles_probe_finish(struct roles_probe *probe, cJSON *findings);
