#include "core/decide/policy/sink.h"

#include "core/decide/policy/layer.h"

#include <stdlib.h>

const char *const sink_type_names[] = {"syslog", "journald", "otlp", NULL};

void policy_sink_free(struct policy_sink *sink)
{
    url_free(&sink->url);
    free(sink->address);
    free(sink->path);
    free(sink->header);
    free(sink->header_variable);
}

const struct policy_sink *policy_sink(const struct policy *policy, size_t index)
{
    for (size_t i = 0; i < policy->count; i++) {
        const struct layer *layer = &policy->layers[i];
        if (!layer_governs_audit(layer))
            continue;
        if (index < layer->sink_count)
            return &layer->sinks[index];
        index -= layer->sink_count;
    }
    return NULL;
}
