/* What the launcher is to know of the person's settings and environment. It holds no key. */
#pragma once

#include "core/proto/message.h"
#include "core/store/config.h"
#include "core/store/folders.h"

/* Sets `open` to the launcher's first order. The body gets as fields: the caches folder of the workspace at `root`, the
 * launcher's environment, and the lists that the body of `open` begins with. */
void launcher_setup_write(struct message *reply, const struct folders *folders, const struct config *config,
                          struct view root);
