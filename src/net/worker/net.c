#include "net/worker/net.h"

/* An idle worker waits this long for a redirect, a next page or a next command. */
enum { LINGER_MS = 400 };

static void net_on_lingered(void *context, int detail)
{
    (void)detail;
    struct net *net = context;
    net->linger = NULL;
    peer_say(service_peer(net->service), "idle");
}

void net_note_orders(struct net *net)
{
    watch_cancel(&net->linger);
    if (!net->fetches && !net->proxies && !net->stays)
        net->linger = loop_timer(net->loop, LINGER_MS, net_on_lingered, net);
}
