/* `/grants`: the person lists the run's grants, revokes one, or saves a host to their config. Only the ui's channel
 * has these ops. */
#pragma once

#include "core/gate/state.h"

void grant_menu_send(struct run *run, const cJSON *op);
void grant_menu_revoke(struct run *run, const cJSON *op);
void grant_menu_save(struct run *run, const cJSON *op);
