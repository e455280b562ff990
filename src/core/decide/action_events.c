#include "core/decide/action_events.h"

void origin_describe(cJSON *event, const struct origin *origin)
{
    if (origin->agent)
        json_set_integer(event, "agent", origin->agent);
    if (origin->call) {
        json_set_integer(event, "call", origin->call);
        json_set_string(event, "tool", origin->tool);
    }
}

static void action_identify(cJSON *event, const struct action *action)
{
    json_set_integer(event, "action", action->number);
    origin_describe(event, &action->origin);
}

cJSON *action_event(const struct action *action, enum event_kind kind)
{
    cJSON *event = event_new(kind);
    action_identify(event, action);
    return event;
}

void action_record_violation(struct events *events, const struct action *action, const struct effect *effect,
                             const struct ruling *why, struct error *err)
{
    judge_explain(err, effect, why);
    cJSON *event = events_violation(events, effect_kind_name(effect->kind), why, err->message);
    action_identify(event, action);
    if (effect->place)
        json_set_view(event, "path", view_of(effect->place->name));
    else if (effect->url)
        json_set_string(event, "host", effect->url->host.name);
    else if (effect->kind != EFFECT_MCP)
        json_set_string(event, "command", effect->text);
    events_emit(events, event, VIEW(""));
}
