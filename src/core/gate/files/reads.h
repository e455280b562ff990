/* Serves the agent's `read`, `list` and `search`. */
#pragma once

#include "core/gate/state.h"

void reads_serve_read(struct gate *gate, struct message *request);
/* A read outside any tool call: instruction files only. One that is missing or unreadable is simply not found. */
void reads_serve_instructions(struct gate *gate, struct message *request);
void reads_serve_list(struct gate *gate, struct message *request);
void reads_serve_search(struct gate *gate, struct message *request);

/* Resolves a path that the agent sent. One that leaves the workspace gives a place that the judge denies. */
MUST_USE bool reads_resolve(struct gate *gate, struct place *place, const char *path, bool follow, struct error *err);
