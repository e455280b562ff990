#include "net/http/request.h"

#include "core/store/proxy_variables.h"
#include "net/http/head.h"
#include "net/http/socket_address.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { PROXY_WANTS_PASSWORD = 407, FIRST_SERVER_FAULT = 500 };

static const struct {
    CURLoption option;
    long value;
} fixed_options[] = {
    {CURLOPT_SSL_VERIFYPEER, 1},
    {CURLOPT_SSL_VERIFYHOST, 2},
    {CURLOPT_SSLVERSION, CURL_SSLVERSION_TLSv1_2},
    {CURLOPT_FOLLOWLOCATION, 0},
    {CURLOPT_NETRC, CURL_NETRC_IGNORED},
    {CURLOPT_PATH_AS_IS, 1},
    {CURLOPT_TCP_KEEPALIVE, 1},
    {CURLOPT_CONNECTTIMEOUT_MS, REQUEST_CONNECT_MS},
    {CURLOPT_SUPPRESS_CONNECT_HEADERS, 1},
    /* Only so that request_count_traffic is called. It prints nothing. */
    {CURLOPT_VERBOSE, 1},
#if LIBCURL_VERSION_NUM >= 0x075700
    /* Cancelling must not wait for a name server. */
    {CURLOPT_QUICK_EXIT, 1},
#endif
};

bool request_start_library(struct error *err)
{
    /* Whoever reads that file can decrypt the traffic, and so the key. No option turns it off. */
    unsetenv("SSLKEYLOGFILE");
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    return code == CURLE_OK || error_set(err, ERROR_FAILED, "cannot start libcurl: %s", curl_easy_strerror(code));
}

static bool request_admits(const struct http_route *route, const struct curl_sockaddr *resolved)
{
    struct address address;
    return route->admit && socket_address_read(&address, &resolved->addr, resolved->addrlen) &&
           route->admit(route->context, &address);
}

/* Every connection passes here with its resolved address, before it is made. */
static curl_socket_t request_open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)purpose;
    struct request *request = context;
    /* With a proxy, this is the proxy's own address, which the person chose. */
    if (!request->via && !request_admits(&request->route, address)) {
        request->refused = true;
        return CURL_SOCKET_BAD;
    }
    request->admitted = true;
    int fd = socket(address->family, address->socktype, address->protocol);
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

/* libcurl's own size figures leave out headers or count a small body twice, depending on its version. Its trace tells
 * of each byte once, as it passes. */
static int request_count_traffic(CURL *easy, curl_infotype type, char *bytes, size_t size, void *context)
{
    (void)easy;
    struct request *request = context;
    if (type == CURLINFO_HEADER_OUT || type == CURLINFO_DATA_OUT)
        request->totals.sent += size;
    if (type == CURLINFO_HEADER_OUT && !view_starts((struct view){bytes, size}, "CONNECT "))
        request->head_sent = view_ends((struct view){bytes, size}, "\r\n\r\n");
    if (type == CURLINFO_DATA_OUT)
        request->body_unsent -= size_min(size, request->body_unsent);
    if (type == CURLINFO_HEADER_IN || type == CURLINFO_DATA_IN)
        request->totals.received += size;
    return 0;
}

static bool request_set_text(struct request *request, CURLoption option, const char *text)
{
    return curl_easy_setopt(request->easy, option, text) == CURLE_OK;
}

static bool request_set_flag(struct request *request, CURLoption option, bool on)
{
    return curl_easy_setopt(request->easy, option, (long)on) == CURLE_OK;
}

static bool request_restrict_protocols(struct request *request)
{
#if LIBCURL_VERSION_NUM >= 0x075500
    return request_set_text(request, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    return curl_easy_setopt(request->easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS)) == CURLE_OK;
#endif
}

static bool request_set_route(struct request *request)
{
    for (size_t i = 0; i < COUNT_OF(fixed_options); i++)
        if (curl_easy_setopt(request->easy, fixed_options[i].option, fixed_options[i].value) != CURLE_OK)
            return false;
    /* Even when empty, these override the proxy variables, so libcurl takes the way that was chosen and is recorded. */
    return request_set_text(request, CURLOPT_PROXY, request->via ? request->route.proxy : "") &&
           request_set_text(request, CURLOPT_NOPROXY, "") && request_restrict_protocols(request) &&
           request_set_text(request, CURLOPT_URL, request->url) &&
           request_set_text(request, CURLOPT_USERAGENT, "holdfast/" HOLDFAST_VERSION) &&
           request_set_flag(request, CURLOPT_FRESH_CONNECT, !request->route.shared) &&
           curl_easy_setopt(request->easy, CURLOPT_ERRORBUFFER, request->detail) == CURLE_OK &&
           curl_easy_setopt(request->easy, CURLOPT_DEBUGDATA, request) == CURLE_OK &&
           curl_easy_setopt(request->easy, CURLOPT_DEBUGFUNCTION, request_count_traffic) == CURLE_OK &&
           curl_easy_setopt(request->easy, CURLOPT_OPENSOCKETDATA, request) == CURLE_OK &&
           curl_easy_setopt(request->easy, CURLOPT_OPENSOCKETFUNCTION, request_open_socket) == CURLE_OK;
}

static void request_add_real_path(struct strings *paths, struct view path)
{
    AUTO_FREE char *given = view_copy(path);
    char *real = realpath(given, NULL);
    if (real)
        strings_take(paths, real);
}

void request_list_readable(struct strings *paths)
{
    const struct authorities named = authorities_to_read();
    request_add_real_path(paths, view_of(named.file ? named.file : curl_version_info(CURLVERSION_NOW)->cainfo));
    struct view folders = view_of(named.folder);
    for (struct view folder; view_split(&folders, ':', &folder);)
        request_add_real_path(paths, folder);
}

static bool request_set_authorities(struct request *request)
{
    const char *file = authorities_from_environment().file;
    const char *folder = authorities_from_environment().folder;
    if (!file)
        file = curl_version_info(CURLVERSION_NOW)->cainfo;
    request->trust =
        string_format("%s%s%s", file ? file : "of the system", folder ? " and " : "", folder ? folder : "");
    /* Errors name what the person named, but a copy may be read in its place. */
    const struct authorities readable = authorities_to_read();
    if (readable.file)
        file = readable.file;
    folder = readable.folder;
    /* Beside a bundle, the default folder adds nothing but time. A TLS library without folders refuses the option. */
    if (file && !folder)
        request_set_text(request, CURLOPT_CAPATH, NULL);
    /* For a proxy that itself speaks TLS. Where these are refused, it is verified with the system's authorities. */
    if (file)
        request_set_text(request, CURLOPT_PROXY_CAINFO, file);
    if (folder)
        request_set_text(request, CURLOPT_PROXY_CAPATH, folder);
    return (!file || request_set_text(request, CURLOPT_CAINFO, file)) &&
           (!folder || request_set_text(request, CURLOPT_CAPATH, folder));
}

static bool request_set_method(struct request *request, const struct http_request *wanted)
{
    if (string_equal(wanted->method, "HEAD"))
        return curl_easy_setopt(request->easy, CURLOPT_NOBODY, 1L) == CURLE_OK;
    if (wanted->body.len == 0 && !string_equal(wanted->method, "POST"))
        return request_set_text(request, CURLOPT_CUSTOMREQUEST, wanted->method);
    return curl_easy_setopt(request->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)wanted->body.len) == CURLE_OK &&
           request_set_text(request, CURLOPT_COPYPOSTFIELDS, wanted->body.len ? wanted->body.data : "") &&
           request_set_text(request, CURLOPT_CUSTOMREQUEST, wanted->method);
}

static bool request_is_header(struct view line)
{
    size_t colon = view_find_byte(line, ':');
    for (size_t i = 0; i < line.len; i++)
        if ((unsigned char)line.data[i] < ' ' || line.data[i] == 0x7f)
            return false;
    return colon != NOT_FOUND && head_is_token(view_slice(line, 0, colon));
}

static void request_add_header(struct request *request, const char *line)
{
    request->headers = curl_slist_append(request->headers, line);
    if (!request->headers)
        abort();
}

static bool request_add_headers(struct request *request, const struct strings *headers, struct error *err)
{
    /* Many model servers never answer "Expect: 100-continue", which would cost a second on each large request. */
    request_add_header(request, "Expect:");
    for (size_t i = 0; headers && i < headers->count; i++) {
        if (!request_is_header(view_of(headers->items[i])))
            return error_set(err, ERROR_INVALID, "a header for %s is malformed or holds a control character",
                             request->origin);
        request_add_header(request, headers->items[i]);
    }
    return true;
}

static void request_aim(struct request *request, const struct url *url, const struct http_route *route)
{
    AUTO_BUF struct buf text = {0};
    url_write(&text, url);
    request->url = buf_take(&text);
    request->route = *route;
    if (route->proxy && *route->proxy) {
        upstream_write(&text, route->proxy);
        request->via = buf_take(&text);
    }
}

static bool request_refuse_library(struct error *err)
{
    return error_set(err, ERROR_FAILED, "%s refuses an option that Holdfast needs", curl_version());
}

bool request_prepare(struct request *request, const struct http_request *wanted, const struct http_route *route,
                     struct error *err)
{
    request_aim(request, wanted->url, route);
    request->body_unsent = wanted->body.len;
    AUTO_BUF struct buf origin = {0};
    url_write_origin(&origin, wanted->url);
    request->origin = buf_take(&origin);
    if (!head_is_token(view_of(wanted->method)))
        return error_set(err, ERROR_INVALID, "the method of a request to %s is malformed", request->origin);
    if (!request_add_headers(request, wanted->headers, err))
        return false;
    request->easy = curl_easy_init();
    return (request->easy && request_set_route(request) && request_set_authorities(request) &&
            request_set_method(request, wanted) &&
            request_set_flag(request, CURLOPT_FORBID_REUSE, !request->route.shared) &&
            curl_easy_setopt(request->easy, CURLOPT_HTTPHEADER, request->headers) == CURLE_OK) ||
           request_refuse_library(err);
}

bool request_prepare_dial(struct request *request, const struct host *host, const struct http_route *route,
                          struct error *err)
{
    char target[] = "/";
    request_aim(request, &(struct url){.host = *host, .target = target}, route);
    request->route.shared = false;
    AUTO_BUF struct buf origin = {0};
    host_write(&origin, host);
    request->origin = buf_take(&origin);
    /* The descriptor would carry libcurl's TLS session with the proxy, which nobody else can continue. */
    if (view_is_caseless(view_slice(view_of(request->via), 0, strlen("https:")), "https:"))
        return error_set(err, ERROR_FAILED, "cannot tunnel to %s through %s; name the proxy with an http:// URL",
                         request->origin, request->via);
    request->easy = curl_easy_init();
    return (request->easy && request_set_route(request) && request_set_flag(request, CURLOPT_CONNECT_ONLY, true) &&
            request_set_flag(request, CURLOPT_HTTPPROXYTUNNEL, request->via != NULL)) ||
           request_refuse_library(err);
}

int request_take_socket(const struct request *request, struct error *err)
{
    curl_socket_t connected = CURL_SOCKET_BAD;
    curl_easy_getinfo(request->easy, CURLINFO_ACTIVESOCKET, &connected);
    int fd = fcntl(connected, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        error_format_errno(err, "cannot keep the connection to %s", request->origin);
    return fd;
}

void request_free(struct request *request)
{
    curl_easy_cleanup(request->easy);
    for (struct curl_slist *header = request->headers; header; header = header->next)
        memory_wipe(header->data, strlen(header->data));
    curl_slist_free_all(request->headers);
    free(request->url);
    free(request->origin);
    free(request->trust);
    free(request->via);
    *request = (struct request){0};
}

/* False if the proxy is not at fault. libcurl's own detail is left out, since it can quote the proxy's password. */
static bool request_blame_proxy(const struct request *request, CURLcode code, struct error *err)
{
    long status = 0;
    curl_easy_getinfo(request->easy, CURLINFO_HTTP_CONNECTCODE, &status);
    if (status && status / 100 != 2)
        error_format(err, status >= FIRST_SERVER_FAULT ? ERROR_NETWORK : ERROR_FAILED,
                     "the proxy %s answered %ld when asked for %s; %s", request->via, status, request->origin,
                     status == PROXY_WANTS_PASSWORD ? "put a valid user name and password in the proxy's URL"
                                                    : "to go direct, add the host to NO_PROXY");
    else if (code == CURLE_COULDNT_RESOLVE_PROXY || code == CURLE_COULDNT_CONNECT || code == CURLE_NOT_BUILT_IN)
        error_format(err, ERROR_NETWORK,
                     "cannot reach %s through the proxy %s: %s; check HTTPS_PROXY, HTTP_PROXY and NO_PROXY",
                     request->origin, request->via, curl_easy_strerror(code));
    else
        return false;
    return true;
}

void request_explain(const struct request *request, CURLcode code, struct error *err)
{
    if (request->refused && !request->admitted) {
        error_format(err, ERROR_DENIED, "no address of %s may be reached", request->origin);
        return;
    }
    if (request->via && request_blame_proxy(request, code, err))
        return;
    const char *detail = request->detail[0] ? request->detail : curl_easy_strerror(code);
    switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        error_format(
            err, ERROR_FAILED,
            "cannot verify the TLS certificate of %s with the CA bundle %s: %s; to trust another authority, set "
            "SSL_CERT_FILE",
            request->origin, request->trust, detail);
        break;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
        error_format(err, ERROR_NETWORK, "cannot connect to %s: %s; check the URL and that the server is running",
                     request->origin, detail);
        break;
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
        error_format(err, ERROR_FAILED, "%s does not answer in HTTP: %s; check the URL's scheme and port",
                     request->origin, detail);
        break;
    default:
        error_format(err, ERROR_NETWORK, "the connection to %s failed: %s", request->origin, detail);
    }
}
