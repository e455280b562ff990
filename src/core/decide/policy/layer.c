#include "core/decide/policy/layer.h"

#include <stdlib.h>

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
    free(layer->sinks);
    strings_free(&layer->sink_texts);
}

bool layer_governs_audit(const struct layer *layer)
{
    return string_equal(layer->name, "machine") || string_equal(layer->name, "user");
}
