/* Serves `/grants`, with which the person lists the run's grants, revokes one, or saves a host to their config. Only
 * the person's own client may send these ops. */
#pragma once

#include "core/gate/run.h"

void grant_list_send(struct run *run, const cJSON *op);
/* The ops `revoke_grant` and `save_grant`. */
void grant_list_change(struct run *run, const cJSON *op);
