/* The small closed sets that users name. Each is ordered from strictest to loosest where that means anything. */
#pragma once

#include "core/base/memory.h"

enum mode { MODE_PLAN, MODE_ASK, MODE_REVIEW, MODE_DRAFT, MODE_AUTO };
enum network { NETWORK_OFF, NETWORK_ENDPOINT_ONLY, NETWORK_ON };
enum api { API_CHAT, API_RESPONSES, API_MESSAGES };
enum verdict { VERDICT_DENY, VERDICT_ASK, VERDICT_ALLOW };
/* From weakest to strongest. */
enum sandbox_tier { TIER_REDUCED, TIER_DIRECT, TIER_TRANSACTIONS };
enum boundary_status { BOUNDARY_OPEN, BOUNDARY_ADVISORY, BOUNDARY_REDUCED, BOUNDARY_BLOCKED, BOUNDARY_ENFORCED };

/* Each is indexed by its enum and ends with NULL. */
extern const char *const mode_names[];
extern const char *const network_names[];
extern const char *const api_names[];
extern const char *const effort_names[]; /* of reasoning; each model takes some of them */
extern const char *const verdict_names[];
extern const char *const sandbox_tier_names[];
extern const char *const boundary_status_names[];

/* The position of `name` in such a list, or -1. */
int name_index(const char *const *names, const char *name);
