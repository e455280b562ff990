#include "core/decide/resolved.h"

#include "core/proto/address_host.h"

bool resolved_admits(const struct grants *grants, const struct host *endpoint, const struct host *host,
                     const struct address *address, struct ruling *why)
{
    enum address_class class = address_classify(address);
    struct host found = address_host(address);
    if (class == ADDRESS_PUBLIC || reach_covers(host, &found) || reach_is_granted(grants, &found))
        return true;
    return (endpoint && host_equal(endpoint, host) && !reach_needs_naming(class)) || reach_refuse(&found, why);
}

bool resolved_admits_listed(const struct grants *listed, const char *program, const struct address *address,
                            struct ruling *why)
{
    enum address_class class = address_classify(address);
    struct host found = address_host(address);
    if (reach_needs_naming(class))
        return ruling_set(why, "built-in", "%s address, which no MCP server may reach", address_class_name(class));
    if (class == ADDRESS_PUBLIC || reach_is_granted(listed, &found))
        return true;
    AUTO_BUF struct buf grant = {0};
    host_write(&grant, &found);
    return ruling_set(why, "built-in", "%s address; adding %s to the hosts of %s would allow it",
                      address_class_name(class), buf_string(&grant), program);
}
