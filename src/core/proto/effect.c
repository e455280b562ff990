#include "core/proto/effect.h"

#include "core/base/utf8.h"

enum { PHRASE_BYTES = 200 };

static const struct {
    const char *name;
    const char *text_field;
    const char *doing;
} kinds[] = {
    [EFFECT_NONE] = {"none", NULL, "doing nothing"},
    [EFFECT_READ] = {"read", NULL, "reading"},
    [EFFECT_LIST] = {"list", NULL, "listing"},
    [EFFECT_SEARCH] = {"search", "pattern", "searching"},
    [EFFECT_WRITE] = {"write", NULL, "writing"},
    [EFFECT_REMOVE] = {"remove", NULL, "removing"},
    [EFFECT_EXECUTE] = {"execute", "command", "running"},
    [EFFECT_MODEL] = {"model", "model", "a model request to"},
    [EFFECT_HTTP] = {"http", NULL, "connecting to"},
    [EFFECT_PIN] = {"pin", "server", "pinning the MCP server"},
    [EFFECT_PUBLISH] = {"publish", NULL, "publishing a port on"},
    [EFFECT_MCP] = {"mcp", "arguments", "calling the MCP tool"},
};

const char *effect_kind_name(enum effect_kind kind)
{
    return kind < COUNT_OF(kinds) ? kinds[kind].name : NULL;
}

cJSON *effect_describe(const struct effect *effect)
{
    cJSON *json = json_new_object();
    json_set_string(json, "kind", kinds[effect->kind].name);
    if (effect->change)
        change_describe(json, effect->change);
    else if (effect->place)
        json_set_view(json, "path", view_of(*effect->place->name ? effect->place->name : "."));
    if (effect->change && effect->change->drafted)
        json_set_bool(json, "drafted", true);
    if (effect->place && effect->place->folder)
        json_set_bool(json, "is_folder", true);
    if (kinds[effect->kind].text_field)
        json_set_string(json, kinds[effect->kind].text_field, effect->text);
    json_set_string(json, "server", effect->server);
    json_set_string(json, "tool", effect->tool);
    json_set_string(json, "pin", effect->pin);
    if (effect->url) {
        AUTO_BUF struct buf url = {0};
        bool whole_host = !*effect->url->target;
        if (whole_host)
            host_write(&url, &effect->url->host);
        else
            url_write(&url, effect->url);
        json_set_view(json, whole_host ? "address" : "url", buf_view(&url));
        json_set_string(json, "host", effect->url->host.name);
        json_set_integer(json, "port", effect->url->host.port);
    }
    return json;
}

void effect_phrase(struct buf *out, const struct effect *effect)
{
    AUTO_BUF struct buf object = {0};
    if (effect->place)
        buf_append_string(&object, *effect->place->name ? effect->place->name : ".");
    else if (effect->url)
        host_write(&object, &effect->url->host);
    else if (effect->tool)
        buf_format(&object, "%s of %s", effect->tool, effect->server);
    else if (effect->text)
        buf_format(&object, "`%s`", effect->text);
    bool cut = object.len > PHRASE_BYTES;
    if (cut)
        buf_truncate(&object, utf8_floor(buf_view(&object), PHRASE_BYTES));
    buf_format(out, "%s%s%s%s", kinds[effect->kind].doing, object.len ? " " : "", buf_string(&object),
               cut ? "..." : "");
}
