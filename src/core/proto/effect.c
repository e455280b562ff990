#include "core/proto/effect.h"

static const struct {
    const char *name;
    const char *text_field;
} kinds[] = {
    [EFFECT_NONE] = {"none", NULL},
    [EFFECT_READ] = {"read", NULL},
    [EFFECT_LIST] = {"list", NULL},
    [EFFECT_SEARCH] = {"search", "pattern"},
    [EFFECT_WRITE] = {"write", NULL},
    [EFFECT_REMOVE] = {"remove", NULL},
    [EFFECT_EXECUTE] = {"execute", "command"},
    [EFFECT_FEED] = {"feed", NULL},
    [EFFECT_MODEL] = {"model", "model"},
    [EFFECT_HTTP] = {"http", NULL},
};

const char *effect_kind_name(enum effect_kind kind)
{
    return kinds[kind].name;
}

cJSON *effect_describe(const struct effect *effect)
{
    cJSON *json = json_new_object();
    json_set_string(json, "kind", kinds[effect->kind].name);
    if (effect->change)
        change_describe(json, effect->change);
    else if (effect->place)
        json_set_view(json, "path", view_of(*effect->place->name ? effect->place->name : "."));
    if (kinds[effect->kind].text_field)
        json_set_string(json, kinds[effect->kind].text_field, effect->text);
    if (effect->url) {
        AUTO_BUF struct buf url = {0};
        url_write(&url, effect->url);
        json_set_view(json, "url", buf_view(&url));
        json_set_string(json, "host", effect->url->host.name);
        json_set_integer(json, "port", effect->url->host.port);
    }
    return json;
}
