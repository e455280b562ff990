#include "sandbox/plan/launch_order.h"

#include "core/proto/fields.h"

#include <stdlib.h>

#define MALFORMED "the order to launch is malformed"

void launch_order_free(struct launch_order *order)
{
    strings_free(&order->writable);
    strings_free(&order->arguments);
    strings_free(&order->variables);
    free(order->text);
}

bool launch_order_read_list(struct strings *list, struct view *body)
{
    struct view items;
    if (!field_next(body, &items))
        return false;
    for (struct view item; field_next(&items, &item);)
        strings_take(list, view_copy(item));
    return items.len == 0;
}

bool launch_order_read_rights(struct launch_order *order, const cJSON *json, struct view *body, struct error *err)
{
    int access = name_index(access_names, json_text(json, "access"));
    if (access < 0 || !launch_order_read_list(&order->writable, body))
        return error_set(err, ERROR_INVALID, MALFORMED);
    order->launch.access = (enum access)access;
    order->launch.git_writable = json_true(json, "git_writable");
    order->launch.lasting = json_true(json, "lasting");
    order->launch.writable = &order->writable;
    return true;
}

bool launch_order_read_program(struct launch_order *order, const cJSON *json, struct view *body, struct error *err)
{
    struct launch *launch = &order->launch;
    launch->keep_caches = json_true(json, "keep_caches");
    launch->proxy = json_true(json, "proxy");
    launch->host_ports = order->host_ports;
    const cJSON *port;
    cJSON_ArrayForEach(port, json_array(json, "host_ports"))
        if (launch->host_port_count < LAUNCH_MAX_HOST_PORTS)
            order->host_ports[launch->host_port_count++] = (uint16_t)port->valueint;
    struct view text;
    if (!field_next(body, &text))
        return error_set(err, ERROR_INVALID, MALFORMED);
    order->text = view_copy(text);
    const char *server = json_string(json, "server");
    if (!server) {
        launch->command = order->text;
        return true;
    }
    order->server = (struct launch_server){server, &order->arguments, &order->variables, order->text};
    launch->server = &order->server;
    if (!launch_order_read_list(&order->arguments, body) || !launch_order_read_list(&order->variables, body))
        return error_set(err, ERROR_INVALID, MALFORMED);
    return true;
}
