/* Runs a plan's program under a Seatbelt profile, from a process that stays outside it. */
#pragma once

#include "sandbox/launch/seatbelt.h"

/* Returns when the program ends or the gate closes the control socket, as it does at the time limit. Either way the
 * program's process group is killed. A process that left the group lives on, still confined. */
MUST_USE bool command_run(int *status, const struct plan *plan, const struct seatbelt *profile, struct error *err);
