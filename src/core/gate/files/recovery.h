/* Landings that an earlier run left unfinished. */
#pragma once

#include "core/gate/state.h"

/* Puts the workspace in order before anything is read from it, and needs no log. True if there was anything to do. */
bool recovery_repair(struct run *run);
/* Tells the audit log and the person what was repaired, by this run or an earlier one, and what could not be. */
void recovery_announce(struct run *run);
