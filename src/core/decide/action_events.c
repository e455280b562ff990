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

static cJSON *action_describe_all(const struct action *action)
{
    cJSON *list = json_new_array();
    for (size_t i = 0; i < action->count; i++)
        json_set(list, NULL, effect_describe(&action->effects[i]));
    return list;
}

cJSON *action_describe_effects(const struct action *action)
{
    return action->ops->list ? action->ops->list(action) : action_describe_all(action);
}

/* Salted, so that the hash in the audit log confirms no guess at a command or a pattern. */
static struct digest action_hash_effects(const cJSON *effects)
{
    AUTO_BUF struct buf text = {0};
    random_fill(buf_reserve(&text, DIGEST_BYTES), DIGEST_BYTES);
    buf_commit(&text, DIGEST_BYTES);
    json_write(&text, effects);
    return digest_of(buf_view(&text));
}

bool action_record_decision(struct events *events, struct action *action, const struct rulings *rulings,
                            const struct judgement *strictest, struct error *err)
{
    cJSON *event = action_event(action, EVENT_DECISION);
    if (action->parent)
        json_set_integer(event, "parent", action->parent);
    cJSON *all = json_set(event, "effects", action_describe_all(action));
    cJSON *shown = action_describe_effects(action);
    action->hash = action_hash_effects(all);
    json_set_string(event, "hash", action->hash.hex);
    rulings_describe(event, rulings, strictest);
    rulings_mark_changes(all, rulings);
    rulings_mark_each(shown, all, rulings);
    return events_record_abridged(events, event, shown, err);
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
