/* Makes the folders that runs write in. */
#pragma once

#include "core/store/folders.h"

/* Creates the state folders with mode 0700, and refuses a state folder that another user owns. */
MUST_USE bool folders_prepare(const struct folders *folders, struct error *err);

/* Makes the run's scratch folder and locks it for as long as `*lock` stays open; then removes those of dead runs. */
MUST_USE bool folders_claim_scratch(char **path, int *lock, const struct folders *folders, const char *run_id,
                                    struct error *err);

/* In a run's scratch folder: the logs of jobs whose work has yet to be kept. */
#define SCRATCH_JOBS "jobs"
/* Removes a run's scratch folder, unless it holds such a log. */
MUST_USE bool folders_remove_scratch(const char *path, struct error *err);
