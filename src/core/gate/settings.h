/* The two settings that can change during a run: the mode and the endpoint. */
#pragma once

#include "core/gate/state.h"

/* The flag's mode, else the default, or the next stricter one that policy permits. Check it afterwards. */
enum mode settings_first_mode(const struct gate *gate);
/* Records a violation if policy does not permit `mode`. */
MUST_USE bool settings_check_mode(struct gate *gate, enum mode mode, struct error *err);
/* No model is given a workspace that is or contains the home folder. */
MUST_USE bool settings_check_workspace(const struct gate *gate, struct error *err);
/* Ends in a `settings` event or an `error`. */
void settings_switch_mode(struct gate *gate, const char *name);
/* On success it exchanges `chosen` with the gate's endpoint. The caller frees it either way. */
MUST_USE bool settings_switch_endpoint(struct gate *gate, struct endpoint *chosen, struct error *err);
