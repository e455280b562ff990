#include "ui/view/wording.h"

#include <inttypes.h>

struct verb {
    const char *name;
    const char *present;
    const char *past;
};

/* By a file's `change`, or else by the effect's `kind`. */
static const struct verb verbs[] = {
    {"added", "create", "created"},
    {"modified", "edit", "edited"},
    {"removed", "delete", "deleted"},
    {"remove", "delete", "deleted"},
    {"execute", "run", "ran"},
    {"model", "call the model at", "called the model at"},
    {"http", "contact", "contacted"},
    {"open_folder", "let a job write in", "let a job write in"},
    {"pin", "pin the MCP server", "pinned the MCP server"},
    {"publish", "publish a port on", "published a port on"},
    {"mcp", "call", "called"},
    {"tool", "use", "used"},
    {"mode", "switch mode", "switched mode"},
};

static struct verb verb_of(const cJSON *effect)
{
    const char *name = json_text(effect, json_string(effect, "change") ? "change" : "kind");
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (string_equal(verbs[i].name, name))
            return verbs[i];
    return (struct verb){name, name, name};
}

const char *wording_verb(const cJSON *effect)
{
    return verb_of(effect).present;
}

const char *wording_past(const cJSON *effect)
{
    return verb_of(effect).past;
}

const char *wording_object(const cJSON *effect)
{
    static const char *const fields[] = {"command", "path", "url", "address", "host", "tool", "server"};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (json_string(effect, fields[i]))
            return json_text(effect, fields[i]);
    return "";
}

void wording_command(struct line *out, struct style style, struct view command)
{
    for (struct view piece; view_split(&command, '\n', &piece);) {
        line_add(out, style, piece);
        if (command.len)
            line_add_string(out, STYLE(TONE_MUTED), " ↵ ");
    }
}

void wording_effects(struct line *out, struct style style, const cJSON *effects)
{
    const cJSON *first = effects ? effects->child : NULL;
    line_format(out, style, "%s ", wording_verb(first));
    if (json_string(first, "command"))
        wording_command(out, style, view_of(json_text(first, "command")));
    else
        line_add(out, style, view_of(wording_object(first)));
    if (json_is(first, "kind", "mcp"))
        line_format(out, style, " of %s", json_text(first, "server"));
    if (json_string(first, "pattern"))
        line_format(out, style, " for %s", json_text(first, "pattern"));
    if (first && first->next)
        line_format(out, style, " and %d more", cJSON_GetArraySize(effects) - 1);
}

void wording_rule(struct line *out, const cJSON *event)
{
    line_add_string(out, STYLE(TONE_MUTED), json_text(event, "rule"));
    if (*json_text(event, "layer"))
        line_format(out, STYLE(TONE_MUTED), " (%s)", json_text(event, "layer"));
}

void wording_amount(struct line *out, struct style style, int64_t amount, const char *unit)
{
    if (amount < 1000)
        line_format(out, style, "%" PRId64 "%s", amount, unit);
    else if (amount < 1000000)
        line_format(out, style, "%.1fk%s", (double)amount / 1e3, unit);
    else
        line_format(out, style, "%.1fM%s", (double)amount / 1e6, unit);
}

const char *wording_plural(size_t count)
{
    return count == 1 ? "" : "s";
}
