#include "sandbox/plan/launch_order.h"

#include "core/proto/address.h"
#include "core/proto/fields.h"

#include <stdlib.h>

#define MALFORMED "the order to launch is malformed"

void launch_order_free(struct launch_order *order)
{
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

bool launch_order_read_rights(struct launch_order *order, const cJSON *json, struct error *err)
{
    int access = name_index(access_names, json_text(json, "access"));
    if (access < 0)
        return error_set(err, ERROR_INVALID, MALFORMED);
    order->launch.access = (enum access)access;
    order->launch.git_writable = json_true(json, "git_writable");
    order->launch.lasting = json_true(json, "lasting");
    return true;
}

/* Clients bypass the proxy for loopback, so each port of the host's that the person named gets a listener inside. */
static void launch_order_add_if_local(struct launch_order *order, const char *granted)
{
    struct host host;
    struct address address;
    size_t count = order->launch.host_port_count;
    if (count == LAUNCH_MAX_HOST_PORTS || !host_parse(&host, view_of(granted), NULL) || !host.port)
        return;
    if (address_from_host(&address, &host) ? !address_is_localhost(&address) : !string_equal(host.name, "localhost"))
        return;
    for (size_t i = 0; i < count; i++)
        if (order->host_ports[i] == host.port)
            return;
    order->local_hosts[count] = host;
    order->host_ports[order->launch.host_port_count++] = host.port;
}

bool launch_order_read_program(struct launch_order *order, const cJSON *json, struct view *body, struct error *err)
{
    struct launch *launch = &order->launch;
    launch->keep_caches = json_true(json, "keep_caches");
    launch->proxy = json_true(json, "proxy");
    launch->host_ports = order->host_ports;
    AUTO_STRINGS struct strings hosts = {0};
    json_strings(&hosts, json, "granted");
    for (size_t i = 0; launch->proxy && i < hosts.count; i++)
        launch_order_add_if_local(order, hosts.items[i]);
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
