#include "ui/evidence/logged_decision.h"

#include "ui/evidence/logged_names.h"

static struct ruled_effect logged_decision_rule(const cJSON *effect, const cJSON *earlier)
{
    return (struct ruled_effect){effect, json_get(effect, "verdict") ? effect : earlier};
}

struct ruled_effect logged_decision_first_effect(const cJSON *decision)
{
    const cJSON *effects = json_array(decision, "effects");
    return logged_decision_rule(effects ? effects->child : NULL, decision);
}

struct ruled_effect logged_decision_next_effect(struct ruled_effect previous)
{
    return logged_decision_rule(previous.effect->next, previous.ruling);
}

void logged_decision_write_key(struct buf *out, const char *kind, const cJSON *item)
{
    static const char *const fields[] = {"path", "command", "host", "port", "server"};
    buf_append_string(out, string_equal(kind, "model") ? "http" : kind);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        buf_append_byte(out, ' ');
        if (json_get(item, fields[i]))
            json_write(out, json_get(item, fields[i]));
    }
}

/* Either sign is enough, so that a log cannot have the draft's rule allow a change to the workspace. */
const char *logged_decision_kind_of_effect(struct ruled_effect each)
{
    if (!json_true(each.effect, "drafted") && rule_of_text(json_text(each.ruling, "rule")) != RULE_DRAFTED)
        return json_text(each.effect, "kind");
    return json_is(each.effect, "kind", "remove") ? "drafted remove" : "drafted write";
}

const char *logged_decision_kind_of_change(const cJSON *change)
{
    if (json_is(change, "type", "draft_change"))
        return json_is(change, "change", "removed") ? "drafted remove" : "drafted write";
    return json_is(change, "change", "removed") ? "remove" : "write";
}

const char *logged_decision_kind_of_egress(const cJSON *egress)
{
    return json_true(egress, "inbound") ? "publish" : "http";
}
