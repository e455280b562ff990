#include "net/http/upstream_choice.h"

#include "core/proto/address.h"

#include <string.h>

/* To a proxy, these would mean the proxy's own machine. */
static bool upstream_is_this_machine(const struct host *host)
{
    struct address address;
    if (!address_from_host(&address, host))
        return string_equal(host->name, "localhost") || view_ends(view_of(host->name), ".localhost");
    enum address_class class = address_classify(&address);
    return class == ADDRESS_LOOPBACK || class == ADDRESS_UNSPECIFIED;
}

/* NO_PROXY writes an IPv6 address with or without brackets. */
static bool upstream_parse_entry(struct host *host, struct view text)
{
    AUTO_FREE char *bracketed = string_format("[%.*s]", VIEW_ARGS(text));
    return host_parse(host, text, NULL) || host_parse(host, view_of(bracketed), NULL);
}

static bool upstream_network_covers(struct view base, struct view length, const struct host *host)
{
    struct host parsed;
    struct address network;
    struct address address;
    uint64_t bits = 0;
    if (!upstream_parse_entry(&parsed, base) || !address_from_host(&network, &parsed) ||
        !address_from_host(&address, host) || !view_to_number(length, &bits))
        return false;
    unsigned width = strchr(parsed.name, ':') ? 128 : 32;
    return bits <= width && address_within(&address, &network, 128 - width + (unsigned)bits);
}

static bool upstream_entry_covers(struct view entry, const struct host *host)
{
    if (view_is(entry, "*"))
        return true;
    size_t slash = view_find_byte(entry, '/');
    if (slash != NOT_FOUND)
        return upstream_network_covers(view_slice(entry, 0, slash), view_from(entry, slash + 1), host);
    entry = view_from(entry, view_starts(entry, "*.") ? 2 : view_starts(entry, "."));
    struct host parsed;
    if (!upstream_parse_entry(&parsed, entry) || (parsed.port && parsed.port != host->port))
        return false;
    AUTO_FREE char *suffix = string_format(".%s", parsed.name);
    return string_equal(host->name, parsed.name) || view_ends(view_of(host->name), suffix);
}

static bool upstream_is_bypassed(const char *list, const struct host *host)
{
    struct view rest = view_of(list);
    for (struct view group; view_split(&rest, ',', &group);)
        for (struct view entry; view_split(&group, ' ', &entry);)
            if (upstream_entry_covers(view_trim(entry), host))
                return true;
    return false;
}

const char *upstream_choose(const struct upstream *upstream, const struct url *url)
{
    if (upstream_is_this_machine(&url->host) || upstream_is_bypassed(upstream->bypass, &url->host))
        return NULL;
    return url->secure ? upstream->secure : upstream->plain;
}
