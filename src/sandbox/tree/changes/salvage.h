/* Proposes what a job of a dead run wrote, for the draft that it worked in. The gate judges that like any step. */
#pragma once

#include "core/os/service.h"

struct tree;

/* Adds `abandoned`, a list of such jobs, to the reply to `configure`. */
void salvage_list(cJSON *reply, const struct tree *tree);
/* The order `salvage`, for one of them. It leaves the tree in that job's draft. */
void salvage_serve(void *context, struct task *task, struct message *order);
