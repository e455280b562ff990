#include "core/gate/refusals.h"

cJSON *refusals_event(const struct action *action, const char *kind, const char *layer, const char *rule)
{
    cJSON *event = action ? action_event(action, EVENT_REFUSAL) : event_new(EVENT_REFUSAL);
    json_set_string(event, "kind", kind);
    json_set_view(event, "rule", view_of(rule));
    json_set_string(event, "layer", layer);
    return event;
}

void refusals_record_mcp(struct run *run, const char *server, const char *tool, const char *layer, const char *rule)
{
    cJSON *event = refusals_event(NULL, effect_kind_name(EFFECT_MCP), layer, rule);
    json_set_string(event, "server", server);
    if (tool)
        json_set_view(event, "tool", view_of(tool));
    events_emit(run_events(run), event, VIEW(""));
}
