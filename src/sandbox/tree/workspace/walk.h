/* Listing and searching, a few milliseconds at a time so that the gate stays responsive. Links are listed and never
 * followed. A start that git ignores is walked all the same, because it was asked for by name. */
#pragma once

#include "sandbox/tree/workspace/roots.h"

/* Of the request, only `rules` must outlive this call. */
struct walk *workspace_walk(struct workspace *workspace, struct loop *loop, const struct walk_request *request,
                            walk_done *done, void *context, struct error *err);
void walk_cancel(struct walk *walk);
