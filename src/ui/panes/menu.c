#include "ui/panes/menu.h"

cJSON *menu_new(const char *title, const char *empty)
{
    cJSON *menu = json_new_object();
    json_set_view(menu, "title", view_of(title));
    json_set_string(menu, "empty", empty);
    return menu;
}

cJSON *menu_add(cJSON *menu, const char *label, const char *detail)
{
    cJSON *items = json_array(menu, "items");
    cJSON *item = json_set(items ? items : json_set(menu, "items", json_new_array()), NULL, json_new_object());
    json_set_view(item, "label", view_of(label));
    if (detail)
        json_set_view(item, "detail", view_of(detail));
    return item;
}

cJSON *menu_set_op(cJSON *item, const char *type)
{
    return json_set(item, "op", message_new(type));
}
