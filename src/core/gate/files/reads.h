/* Serves the agent's `read`, `list` and `search`. */
#pragma once

#include "core/gate/state.h"

void reads_serve_read(struct request *request);
/* A read outside any tool call: instruction files only. One that is missing or unreadable is simply not found. */
void reads_serve_instructions(struct request *request);
void reads_serve_list(struct request *request);
void reads_serve_search(struct request *request);

/* Resolves a path that the agent sent. One that leaves the workspace gives a place that the judge denies. */
MUST_USE bool reads_resolve(struct run *run, struct place *place, const char *path, bool follow, struct error *err);
