/* Landings that an earlier run left unfinished. */
#pragma once

#include "core/gate/state.h"

/* Tells the audit log and the person what was repaired, by this run or an earlier one, and what could not be. */
void recovery_announce(struct run *run);
