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
/* A new list of {name, path, sha256}. */
NEVER_NULL cJSON *policy_describe_layers(const struct policy *policy);
/* Appends the path of each layer's file. */
void policy_list_files(struct strings *paths, const struct policy *policy);

/* Each fills `why` only when it refuses. */
MUST_USE bool policy_permits_mode(const struct policy *policy, enum mode mode, struct ruling *why);
MUST_USE bool policy_permits_tool(const struct policy *policy, const char *tool, struct ruling *why);
MUST_USE bool policy_permits_command(const struct policy *policy, const char *line, struct ruling *why);
MUST_USE bool policy_permits_network(const struct policy *policy, enum network needed, struct ruling *why);
/* For commands, MCP servers and fetches, which also need `network: on`. The model's endpoint is a provider instead. */
MUST_USE bool policy_permits_host(const struct policy *policy, const struct host *host, struct ruling *why);
/* Checks only `hosts.deny`. This is for the addresses that a permitted name resolves to. */
MUST_USE bool policy_denies_host(const struct policy *policy, const struct host *host, struct ruling *why);
/* A new list of the `hosts.deny` rules, for a net worker. Each has its `layer` and its `pattern`. */
NEVER_NULL cJSON *policy_list_denied_hosts(const struct policy *policy);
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

enum sink_type { SINK_SYSLOG, SINK_JOURNALD, SINK_OTLP };
extern const char *const sink_type_names[];

enum sink_transport { SINK_BY_UNIX, SINK_BY_UDP, SINK_BY_TCP, SINK_BY_HTTP };

struct policy_sink {
    enum sink_type type;
    char *address; /* the `url` key as written; this and the next two may be NULL */
    char *header;
    char *header_variable;
    bool required;
    const char *layer;
    enum sink_transport transport;
    char *path;     /* of a Unix socket */
    struct url url; /* otherwise; UDP and TCP have only its host */
};

void policy_sink_free(struct policy_sink *sink);

/* `audit` counts only in the machine and user layers: a repository must not send a person's log anywhere. */
bool policy_audits_in_full(const struct policy *policy);
/* Appends the path of each layer whose `audit` key is ignored for that reason. */
void policy_list_ignored_audit(struct strings *paths, const struct policy *policy);
/* Lends the sink at `index`, counting through the layers; NULL past the last. */
const struct policy_sink *policy_sink(const struct policy *policy, size_t index);
