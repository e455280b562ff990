/* The orders about drafts themselves: which one is in use, and the person's ops on it. */
#pragma once

#include "core/os/service.h"

struct tree;

extern const struct service_entry draft_orders[];
/* Works from now on in the draft that `settings` names as `draft`, or in none. */
void draft_orders_use(struct tree *tree, const cJSON *settings);
