#include "core/decide/policy/layer.h"

#include <stdlib.h>

void policy_sink_free(struct policy_sink *sink)
{
    url_free(&sink->url);
    free(sink->address);
    free(sink->path);
    free(sink->header);
    free(sink->header_variable);
}

void layer_free(struct layer *layer)
{
    free(layer->name);
    free(layer->path);
    free(layer->base);
    buf_free(&layer->bytes);
    strings_free(&layer->tools_allow);
    strings_free(&layer->tools_deny);
    expressions_free(&layer->commands_allow);
    expressions_free(&layer->commands_deny);
    globs_free(&layer->paths_allow);
    globs_free(&layer->paths_deny);
    globs_free(&layer->paths_read_only);
    strings_free(&layer->providers_allow);
    strings_free(&layer->models_allow);
    strings_free(&layer->mcp_allow);
    host_patterns_free(&layer->hosts_allow);
    host_patterns_free(&layer->hosts_deny);
    for (size_t i = 0; i < layer->sinks.count; i++)
        policy_sink_free(&layer->sinks.items[i]);
    free(layer->sinks.items);
}
