#include "core/proto/upstream.h"

#include <string.h>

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
