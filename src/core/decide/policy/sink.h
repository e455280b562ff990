/* The audit sinks that a policy names. The gate's compiled policy has none: it hears of them from holdfast-store. */
#pragma once

#include "core/decide/policy/policy.h"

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

/* For a sink that no policy owns. */
void policy_sink_free(struct policy_sink *sink);

/* Lends the sink at `index`, counting through the layers; NULL past the last. */
const struct policy_sink *policy_sink(const struct policy *policy, size_t index);
