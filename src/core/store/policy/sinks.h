/* One entry of `audit.sinks`: where it leads, and whether its keys agree. */
#pragma once

#include "core/decide/policy/policy.h"
#include "core/decide/policy/sink.h"

/* Derives the transport and the destination from the keys that were read. `address` may be NULL. */
MUST_USE bool policy_sink_settle(struct policy_sink *sink, struct error *err);
/* A Unix socket, a loopback address or `localhost`. */
bool policy_sink_is_local(const struct policy_sink *sink);
/* Appends the destination, without a query, which may hold a token. */
void policy_sink_write(struct buf *out, const struct policy_sink *sink);
/* Such as "syslog sink at /dev/log". The caller frees it. */
NEVER_NULL char *policy_sink_name(const struct policy_sink *sink);
/* False for a sink on another machine under `network: off`. */
MUST_USE bool policy_permits_sink(const struct policy *policy, const struct policy_sink *sink, struct ruling *why);
/* False if the policy requires a sink that it also puts out of reach. `err` says what. */
MUST_USE bool policy_sinks_are_reachable(const struct policy *policy, struct ruling *why, struct error *err);
