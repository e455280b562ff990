/* `/grants`: the person lists the run's grants, revokes one, or saves a host to their config. Only the ui's channel
 * has these ops. */
#pragma once

#include "core/gate/run.h"

void grant_list_send(struct run *run, const cJSON *op);
void grant_list_revoke(struct run *run, const cJSON *op);
void grant_list_save(struct run *run, const cJSON *op);
