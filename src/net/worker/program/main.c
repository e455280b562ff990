/* holdfast-net PURPOSE: speaks TLS and HTTP on the gate's orders, and cannot open the person's files. A `model` worker
 * serves one endpoint with its key. The `web` worker serves all else, and never gets that key. */
#include "core/os/child.h"
#include "core/os/child_entry.h"
#include "core/os/confine/confine.h"
#include "net/http/client.h"
#include "net/http/request.h"
#include "net/worker/fetch.h"
#include "net/worker/proxy.h"

#include <unistd.h>

static const struct service_entry model_orders[] = {{"request", fetch_serve_model, true}, {0}};

static const struct service_entry web_orders[] = {
    {"request", fetch_serve_web, true},
    {"proxy", proxy_serve, false},
    {"connect", proxy_serve_connect, true},
    {"join", proxy_serve_join, true},
    {0},
};

/* The TLS library reads its configuration as it starts, so that comes first. */
static bool main_confine(struct error *err)
{
    AUTO_STRINGS struct strings readable = {0};
    if (!request_start_library(err))
        return false;
    request_list_readable(&readable);
    return confine_worker(&(struct confinement){.powers = POWER_NETWORK, .readable = &readable}, err);
}

int main(int count, char **arguments)
{
    int channel = child_enter();
    struct net net = {0};
    struct error err;
    bool for_model = count == 2 && string_equal(arguments[1], "model");
    bool for_web = count == 2 && string_equal(arguments[1], "web");
    if (!(for_model || for_web) || !loop_open(&net.loop, &err))
        _exit(STATUS_USAGE);
    const struct service_setup setup = {
        .entries = for_model ? model_orders : web_orders, .context = &net, .drained = fetch_resume_all};
    net.http = http_open(net.loop);
    net.service = service_open(net.loop, channel, &setup, main_confine(&err) ? NULL : &err);
    while (service_is_open(net.service))
        loop_turn(net.loop);
    _exit(STATUS_DONE);
}
