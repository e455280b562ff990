#include "core/decide/reach.h"

static bool is_localhost(const struct host *host)
{
    return string_equal(host->name, "localhost");
}

static bool is_localhost_address(const struct host *host)
{
    struct address address;
    return address_from_host(&address, host) && address_is_localhost(&address);
}

enum address_class reach_class(const struct host *host)
{
    struct address address;
    if (address_from_host(&address, host))
        return address_classify(&address);
    return is_localhost(host) ? ADDRESS_LOOPBACK : ADDRESS_PUBLIC;
}

bool reach_covers(const struct host *granted, const struct host *wanted)
{
    if (granted->port ? granted->port != wanted->port : reach_class(wanted) != ADDRESS_PUBLIC)
        return false;
    return string_equal(granted->name, wanted->name) || (is_localhost(granted) && is_localhost_address(wanted)) ||
           (is_localhost_address(granted) && is_localhost(wanted));
}

bool reach_is_granted(const struct grants *grants, const struct host *wanted)
{
    for (size_t i = 0; i < grants->count; i++) {
        struct host granted;
        if (grants->items[i].kind == GRANT_HOST && host_parse(&granted, view_of(grants->items[i].subject), NULL) &&
            reach_covers(&granted, wanted))
            return true;
    }
    return false;
}

static bool refuse(const struct host *address, struct ruling *why)
{
    AUTO_BUF struct buf grant = {0};
    host_write(&grant, address);
    return ruling_set(why, "built-in", "%s address; --allow-host %s would allow it",
                      address_class_name(reach_class(address)), buf_string(&grant));
}

/* Few people would know these for what they are in a prompt, and no server is rightly found at one by name. */
static bool needs_naming_in_advance(enum address_class class)
{
    return class == ADDRESS_METADATA || class == ADDRESS_UNSPECIFIED || class == ADDRESS_MULTICAST;
}

bool reach_may_ask(const struct host *host, struct ruling *why)
{
    enum address_class class = reach_class(host);
    if (needs_naming_in_advance(class))
        return refuse(host, why);
    if (class == ADDRESS_PUBLIC)
        ruling_give(why, "built-in", RULE_NEW_HOST, NULL);
    else
        ruling_set(why, "built-in", "new host, %s address", address_class_name(class));
    return true;
}

bool reach_admits(const struct grants *grants, const struct host *endpoint, const struct host *host,
                  const struct address *address, struct ruling *why)
{
    enum address_class class = address_classify(address);
    struct host found = address_host(address);
    if (class == ADDRESS_PUBLIC || reach_covers(host, &found) || reach_is_granted(grants, &found))
        return true;
    return (endpoint && host_equal(endpoint, host) && !needs_naming_in_advance(class)) || refuse(&found, why);
}

bool reach_admits_listed(const struct grants *listed, const char *program, const struct address *address,
                         struct ruling *why)
{
    enum address_class class = address_classify(address);
    struct host found = address_host(address);
    if (needs_naming_in_advance(class))
        return ruling_set(why, "built-in", "%s address, which no MCP server may reach", address_class_name(class));
    if (class == ADDRESS_PUBLIC || reach_is_granted(listed, &found))
        return true;
    AUTO_BUF struct buf grant = {0};
    host_write(&grant, &found);
    return ruling_set(why, "built-in", "%s address; adding %s to the hosts of %s would allow it",
                      address_class_name(class), buf_string(&grant), program);
}
