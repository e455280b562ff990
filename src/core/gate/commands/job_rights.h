/* What a job may have beyond a command's rights. */
#pragma once

#include "core/gate/state.h"

/* Grants the folders that the config names. */
void job_rights_load_grants(struct run *run);
/* Whether `name` lies strictly below `folder`. */
bool job_rights_is_below(const char *name, const char *folder);
