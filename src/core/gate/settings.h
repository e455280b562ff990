/* Checks and changes the two settings that can change during a run: the permission mode and the model's endpoint. */
#pragma once

#include "core/gate/run.h"

/* The flag's mode, else the default, or the next stricter one that policy permits. Check it afterwards. */
enum mode settings_first_mode(const struct run *run);
/* Records a violation if policy does not permit `mode`. */
MUST_USE bool settings_check_mode(struct run *run, enum mode mode, struct error *err);
/* Refuses a workspace that is or contains the home folder, since no model may be given one. */
MUST_USE bool settings_check_workspace(const struct run *run, struct error *err);
/* Ends in a `settings` event or an `error`. */
void settings_switch_mode(struct run *run, const char *name);
/* On success it exchanges `chosen` with the gate's endpoint. The caller frees it either way. */
MUST_USE bool settings_switch_endpoint(struct run *run, struct endpoint *chosen, struct error *err);
