/* Reads the gate's orders about a launch. */
#pragma once

#include "core/proto/url.h"
#include "sandbox/plan/launch.h"

/* `launch` points into the other members and into the order's JSON. Zero is valid. */
struct launch_order {
    struct launch launch;
    struct launch_server server;
    struct strings arguments;
    struct strings variables;
    char *text; /* a command's line, or a server's folder */
    uint16_t host_ports[LAUNCH_MAX_HOST_PORTS];
    struct host local_hosts[LAUNCH_MAX_HOST_PORTS]; /* for each of those ports, as the person named it */
};

#define AUTO_LAUNCH_ORDER CLEANUP(launch_order_free)

void launch_order_free(struct launch_order *order);
MUST_USE bool launch_order_read_rights(struct launch_order *order, const cJSON *json, struct error *err);
/* Each takes its fields from the front of `body`. */
MUST_USE bool launch_order_read_list(struct strings *list, struct view *body);
MUST_USE bool launch_order_read_program(struct launch_order *order, const cJSON *json, struct view *body,
                                        struct error *err);
