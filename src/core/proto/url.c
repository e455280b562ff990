#include "core/proto/url.h"

#include "core/base/hex.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { MAX_NAME = 253, MAX_LABEL = 63, MAX_URL = 16384, HTTP_PORT = 80, HTTPS_PORT = 443 };

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* The offset of the first byte that is in `set`, or the length. */
static size_t span_until(struct view text, const char *set)
{
    size_t at = 0;
    while (at < text.len && view_find_byte(view_of(set), text.data[at]) == NOT_FOUND)
        at++;
    return at;
}

static bool check_label(struct view label, struct error *err)
{
    if (label.len == 0 || label.len > MAX_LABEL)
        return error_set(err, ERROR_INVALID, "each part of a host name must have 1 to %d characters", MAX_LABEL);
    for (size_t i = 0; i < label.len; i++) {
        char byte = label.data[i];
        if (!(byte >= 'a' && byte <= 'z') && !is_digit(byte) && byte != '-' && byte != '_')
            return error_set(err, ERROR_INVALID,
                             "a host name may hold only ASCII letters, digits, '-', '_' and '.' (write an "
                             "international name in its xn-- form)");
    }
    return true;
}

/* Resolvers take a name that ends in such a label for an address. */
static bool is_number(struct view label)
{
    bool hex = view_starts(label, "0x");
    for (size_t i = hex ? 2 : 0; i < label.len; i++)
        if (hex ? hex_digit(label.data[i]) < 0 : !is_digit(label.data[i]))
            return false;
    return true;
}

static bool is_dotted_quad(struct view name)
{
    size_t parts = 0;
    for (struct view part; view_split(&name, '.', &part); parts++) {
        uint64_t value = 0;
        if (!view_to_number(part, &value) || value > UINT8_MAX || (part.len > 1 && part.data[0] == '0'))
            return false;
    }
    return parts == 4;
}

static bool parse_name(struct host *host, struct view text, struct error *err)
{
    if (view_ends(text, "."))
        text.len--;
    if (text.len == 0)
        return error_set(err, ERROR_INVALID, "the host name is missing");
    if (text.len > MAX_NAME)
        return error_set(err, ERROR_INVALID, "a host name may have at most %d characters", MAX_NAME);
    for (size_t i = 0; i < text.len; i++)
        host->name[i] = ascii_lower(text.data[i]);
    struct view name = {host->name, text.len};
    struct view label = {0};
    for (size_t start = 0; start <= name.len; start += label.len + 1) {
        label = view_from(name, start);
        label.len = span_until(label, ".");
        if (!check_label(label, err))
            return false;
    }
    return !is_number(label) || is_dotted_quad(name) ||
           error_set(err, ERROR_INVALID, "write an IPv4 address as four decimal numbers with no leading zeros");
}

static bool parse_ipv6(struct host *host, struct view text, struct error *err)
{
    AUTO_FREE char *terminated = view_copy(text);
    struct in6_addr address;
    if (strlen(terminated) != text.len || view_find_byte(text, '%') != NOT_FOUND ||
        inet_pton(AF_INET6, terminated, &address) != 1 || !inet_ntop(AF_INET6, &address, host->name, sizeof host->name))
        return error_set(err, ERROR_INVALID, "the text in brackets is not an IPv6 address");
    /* It reaches the IPv4 address under a spelling that no rule about that address would match. */
    return !IN6_IS_ADDR_V4MAPPED(&address) ||
           error_set(err, ERROR_INVALID, "write an IPv4-mapped address as the IPv4 address itself");
}

static bool parse_port(struct host *host, struct view text, struct error *err)
{
    uint64_t port = 0;
    if (text.len == 0)
        return true;
    if (text.data[0] != ':' || !view_to_number(view_from(text, 1), &port) || port == 0 || port > UINT16_MAX)
        return error_set(err, ERROR_INVALID,
                         "the port must be a number from 1 to 65535 (and an IPv6 address goes in brackets)");
    host->port = (uint16_t)port;
    return true;
}

static bool parse_host(struct host *host, struct view text, struct error *err)
{
    if (view_find_byte(text, '@') != NOT_FOUND)
        return error_set(err, ERROR_INVALID, "a user name or password before the host is not accepted");
    if (!view_starts(text, "[")) {
        size_t colon = span_until(text, ":");
        return parse_port(host, view_from(text, colon), err) && parse_name(host, view_slice(text, 0, colon), err);
    }
    size_t close = view_find_byte(text, ']');
    if (close == NOT_FOUND)
        return error_set(err, ERROR_INVALID, "the IPv6 address lacks its closing bracket");
    return parse_ipv6(host, view_slice(text, 1, close), err) && parse_port(host, view_from(text, close + 1), err);
}

/* No error here quotes the text, which may hold a password or a token. */
bool host_parse(struct host *host, struct view text, struct error *err)
{
    struct host parsed = {0};
    bool valid = parse_host(&parsed, text, err);
    *host = valid ? parsed : (struct host){0};
    return valid;
}

bool host_equal(const struct host *left, const struct host *right)
{
    return left->port == right->port && string_equal(left->name, right->name);
}

void host_write(struct buf *out, const struct host *host)
{
    buf_format(out, strchr(host->name, ':') ? "[%s]" : "%s", host->name);
    if (host->port)
        buf_format(out, ":%u", (unsigned)host->port);
}

static bool needs_encoding(struct view rest)
{
    unsigned char byte = (unsigned char)rest.data[0];
    if (byte == '%')
        return rest.len < 3 || hex_digit(rest.data[1]) < 0 || hex_digit(rest.data[2]) < 0;
    return byte > '~' || view_find_byte(VIEW(" \"<>\\^`{|}"), (char)byte) != NOT_FOUND;
}

static char *encode_target(struct view text)
{
    AUTO_BUF struct buf target = {0};
    if (!view_starts(text, "/"))
        buf_append_byte(&target, '/');
    for (size_t i = 0; i < text.len; i++) {
        if (needs_encoding(view_from(text, i)))
            buf_format(&target, "%%%02X", (unsigned)(unsigned char)text.data[i]);
        else
            buf_append_byte(&target, text.data[i]);
    }
    return buf_take(&target);
}

static uint16_t scheme_port(const struct url *url)
{
    return url->secure ? HTTPS_PORT : HTTP_PORT;
}

bool url_parse(struct url *url, struct view text, struct error *err)
{
    *url = (struct url){0};
    if (text.len > MAX_URL)
        return error_set(err, ERROR_INVALID, "a URL may have at most %d bytes", MAX_URL);
    for (size_t i = 0; i < text.len; i++)
        if ((unsigned char)text.data[i] < ' ' || text.data[i] == 0x7f)
            return error_set(err, ERROR_INVALID, "a URL may not hold control characters");
    url->secure = view_is_caseless(view_slice(text, 0, strlen("https://")), "https://");
    if (!url->secure && !view_is_caseless(view_slice(text, 0, strlen("http://")), "http://"))
        return error_set(err, ERROR_INVALID, "a URL must start with https:// or http://");
    struct view rest = view_slice(text, strlen(url->secure ? "https://" : "http://"), span_until(text, "#"));
    size_t host_end = span_until(rest, "/?");
    if (!host_parse(&url->host, view_slice(rest, 0, host_end), err))
        return false;
    if (!url->host.port)
        url->host.port = scheme_port(url);
    url->target = encode_target(view_from(rest, host_end));
    return true;
}

void url_free(struct url *url)
{
    free(url->target);
    *url = (struct url){0};
}

bool url_same_origin(const struct url *left, const struct url *right)
{
    return left->secure == right->secure && host_equal(&left->host, &right->host);
}

void url_write_origin(struct buf *out, const struct url *url)
{
    struct host host = url->host;
    if (host.port == scheme_port(url))
        host.port = 0;
    buf_append_string(out, url->secure ? "https://" : "http://");
    host_write(out, &host);
}

void url_write(struct buf *out, const struct url *url)
{
    url_write_origin(out, url);
    buf_append_string(out, url->target);
}
