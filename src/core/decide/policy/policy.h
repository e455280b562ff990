/* The policy says what may never happen. It has a layer for each policy file. Each layer is checked by itself and all
 * must agree, so none can permit what another forbids. No I/O: src/core/store reads the files. */
#pragma once

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/decide/policy/rule.h"
#include "core/proto/names.h"
#include "core/proto/url.h"

struct policy;

/* With no layers, it permits everything. */
NEVER_NULL struct policy *policy_new(void);
void policy_free(struct policy *policy);

/* The hash of each layer's name, base and bytes, in order. */
struct digest policy_hash(const struct policy *policy);

/* Each fills `why` only when it refuses. */
MUST_USE bool policy_permits_mode(const struct policy *policy, enum mode mode, struct ruling *why);
MUST_USE bool policy_permits_tool(const struct policy *policy, const char *tool, struct ruling *why);
MUST_USE bool policy_permits_command(const struct policy *policy, const char *line, struct ruling *why);
MUST_USE bool policy_permits_network(const struct policy *policy, enum network needed, struct ruling *why);
/* For commands, MCP servers and fetches, which also need `network: on`. The model's endpoint is a provider instead. */
MUST_USE bool policy_permits_host(const struct policy *policy, const struct host *host, struct ruling *why);
/* Checks only `hosts.deny`. This is for the addresses that a permitted name resolves to. */
MUST_USE bool policy_denies_host(const struct policy *policy, const struct host *host, struct ruling *why);
/* `built_in` is the provider's name only if it is a built-in one at its own origin; else NULL. */
MUST_USE bool policy_permits_provider(const struct policy *policy, const char *built_in, const struct url *url,
                                      struct ruling *why);
MUST_USE bool policy_permits_model(const struct policy *policy, const char *model, struct ruling *why);
MUST_USE bool policy_permits_mcp(const struct policy *policy, const char *server, struct ruling *why);
/* `mcp.allow`, and for a remote server the network and its host. `url` is as declared, or NULL. */
MUST_USE bool policy_permits_mcp_server(const struct policy *policy, const char *server, const char *url,
                                        struct ruling *why);
MUST_USE bool policy_permits_sandbox(const struct policy *policy, enum sandbox_tier tier, struct ruling *why);
/* What a run with nobody present needs besides policy_permits_mode. */
MUST_USE bool policy_permits_unattended(const struct policy *policy, enum mode mode, struct ruling *why);

/* The strictest `network` setting of any layer. */
enum network policy_network(const struct policy *policy);

enum limit { LIMIT_TOOL_CALLS, LIMIT_TOKENS, LIMIT_COST_USD, LIMIT_ITERATIONS, LIMIT_WALL_MINUTES, LIMIT_COUNT };

/* The lowest value that any layer sets for this limit, with `why` naming the layer; 0 if none sets it. */
double policy_limit(const struct policy *policy, enum limit limit, struct ruling *why);

/* Only the machine's and the user's layers can ask for this. */
bool policy_audits_in_full(const struct policy *policy);
