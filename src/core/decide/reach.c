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

bool reach_refuse(const struct host *address, struct ruling *why)
{
    AUTO_BUF struct buf grant = {0};
    host_write(&grant, address);
    return ruling_set(why, "built-in", "%s address; --allow-host %s would allow it",
                      address_class_name(reach_class(address)), buf_string(&grant));
}

bool reach_needs_naming(enum address_class class)
{
    return class == ADDRESS_METADATA || class == ADDRESS_UNSPECIFIED || class == ADDRESS_MULTICAST;
}

bool reach_may_ask(const struct host *host, struct ruling *why)
{
    enum address_class class = reach_class(host);
    if (reach_needs_naming(class))
        return reach_refuse(host, why);
    AUTO_FREE char *detail = class == ADDRESS_PUBLIC ? NULL : string_format(", %s address", address_class_name(class));
    ruling_give(why, "built-in", RULE_NEW_HOST, detail);
    return true;
}
