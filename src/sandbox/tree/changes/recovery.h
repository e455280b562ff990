/* Landings whose process died. A journal stays until the gate has recorded what became of it. */
#pragma once

#include "core/base/map.h"
#include "sandbox/tree/state.h"

/* Completes or rolls back each one, tells the gate and the person, and adds its token to `told`. `own` says that it was
 * this run's last worker that died. */
void recovery_announce(struct tree *tree, struct task *task, struct map *told, bool own);
/* Removes the journals whose tokens are in `told`. */
void recovery_forget(struct tree *tree, struct map *told);
