/* What each confined process must not be able to do, and the findings that follow from what it could do. */
#pragma once

#include "core/base/json.h"

/* Appends how the command line starts of each worker that is probed. */
void isolation_list_workers(struct strings *names);
/* `worked` and `control` are results of attempts_make, in the confined process and in one that is not confined. */
void isolation_judge(cJSON *findings, const char *process, const cJSON *worked, const cJSON *control);
