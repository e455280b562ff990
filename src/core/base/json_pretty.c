#include "core/base/json_pretty.h"

static void json_pretty_value(struct buf *out, const cJSON *json, int indent)
{
    bool object = cJSON_IsObject(json);
    if ((!object && !cJSON_IsArray(json)) || !json->child) {
        json_write(out, json);
        return;
    }
    buf_append_byte(out, object ? '{' : '[');
    for (const cJSON *item = json->child; item; item = item->next) {
        buf_format(out, "\n%*s", indent + 2, "");
        if (object) {
            json_quote(out, view_of(item->string));
            buf_append_string(out, ": ");
        }
        json_pretty_value(out, item, indent + 2);
        if (item->next)
            buf_append_byte(out, ',');
    }
    buf_format(out, "\n%*s%c", indent, "", object ? '}' : ']');
}

void json_write_pretty(struct buf *out, const cJSON *json)
{
    json_pretty_value(out, json, 0);
}
