#include "core/proto/upstream.h"

#include "core/proto/address.h"

#include <string.h>

/* To a proxy, these would mean the proxy's own machine. */
static bool is_this_machine(const struct host *host)
{
    struct address address;
    if (!address_from_host(&address, host))
        return string_equal(host->name, "localhost") || view_ends(view_of(host->name), ".localhost");
    enum address_class class = address_classify(&address);
    return class == ADDRESS_LOOPBACK || class == ADDRESS_UNSPECIFIED;
}

/* NO_PROXY writes an IPv6 address with or without brackets. */
static bool parse_entry(struct host *host, struct view text)
{
    AUTO_FREE char *bracketed = string_format("[%.*s]", VIEW_ARGS(text));
    return host_parse(host, text, NULL) || host_parse(host, view_of(bracketed), NULL);
}

static bool network_covers(struct view base, struct view length, const struct host *host)
{
    struct host parsed;
    struct address network;
    struct address address;
    uint64_t bits = 0;
    if (!parse_entry(&parsed, base) || !address_from_host(&network, &parsed) || !address_from_host(&address, host) ||
        !view_to_number(length, &bits))
        return false;
    unsigned width = strchr(parsed.name, ':') ? 128 : 32;
    return bits <= width && address_within(&address, &network, 128 - width + (unsigned)bits);
}

static bool entry_covers(struct view entry, const struct host *host)
{
    if (view_is(entry, "*"))
        return true;
    size_t slash = view_find_byte(entry, '/');
    if (slash != NOT_FOUND)
        return network_covers(view_slice(entry, 0, slash), view_from(entry, slash + 1), host);
    entry = view_from(entry, view_starts(entry, "*.") ? 2 : view_starts(entry, "."));
    struct host parsed;
    if (!parse_entry(&parsed, entry) || (parsed.port && parsed.port != host->port))
        return false;
    AUTO_FREE char *suffix = string_format(".%s", parsed.name);
    return string_equal(host->name, parsed.name) || view_ends(view_of(host->name), suffix);
}

static bool is_bypassed(const char *list, const struct host *host)
{
    struct view rest = view_of(list);
    for (struct view group; view_split(&rest, ',', &group);)
        for (struct view entry; view_split(&group, ' ', &entry);)
            if (entry_covers(view_trim(entry), host))
                return true;
    return false;
}

const char *upstream_choose(const struct upstream *upstream, const struct url *url)
{
    if (is_this_machine(&url->host) || is_bypassed(upstream->bypass, &url->host))
        return NULL;
    return url->secure ? upstream->secure : upstream->plain;
}

void upstream_write(struct buf *out, const char *proxy)
{
    /* The last "@", since people paste passwords without encoding them. */
    const char *at = strrchr(proxy, '@');
    size_t scheme = strspn(proxy, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");
    scheme = string_starts(proxy + scheme, "://") ? scheme + strlen("://") : 0;
    const char *host = at ? at + 1 : proxy + scheme;
    buf_append(out, (struct view){proxy, scheme});
    buf_append(out, (struct view){host, strcspn(host, "/?#")});
}

bool upstream_describe(struct buf *out, const struct upstream *upstream)
{
    if (!upstream->secure && !upstream->plain)
        return false;
    buf_append_string(out, "Connections go through the proxy ");
    upstream_write(out, upstream->secure ? upstream->secure : upstream->plain);
    if (upstream->secure && upstream->plain && !string_equal(upstream->secure, upstream->plain)) {
        buf_append_string(out, " or ");
        upstream_write(out, upstream->plain);
    }
    buf_append_string(out, ". It makes the connection, so Holdfast checks each host's name but does not see whether it "
                           "leads to a private address. The proxy reads plain HTTP, and HTTPS too if this machine "
                           "trusts its certificate authority; that includes the API key.");
    return true;
}
