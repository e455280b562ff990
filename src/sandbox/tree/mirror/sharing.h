/* The parts of the workspace that a job sees through its overlay. An overlay goes on showing names as they were when it
 * first looked them up, and gives no sign of that. So this module notices when such a part has changed. */
#pragma once

#include "sandbox/tree/mirror/state.h"

/* Whether the folder `name` holds too much to be copied. */
bool sharing_is_large(const struct root *view, const char *name);
/* Lists the shared parts, and notes what the draft has in them. */
void sharing_begin(struct mirror *mirror);
/* Notes that the draft has changed at, above or below `name`, where "" stands for anywhere. */
void sharing_suspect(struct mirror *mirror, const char *name);
/* Reports the suspected parts that did change. */
void sharing_check_draft(struct mirror *mirror);
