#include "net/http/request.h"

#include "net/http/head.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { CONNECT_TIMEOUT_MS = 30000 };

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
    {CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS},
#if LIBCURL_VERSION_NUM >= 0x075700
    /* Cancelling must not wait for a name server. */
    {CURLOPT_QUICK_EXIT, 1},
#endif
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool request_start_library(struct error *err)
{
    /* Whoever reads that file can decrypt the traffic, and so the key. No option turns it off. */
    unsetenv("SSLKEYLOGFILE");
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    return code == CURLE_OK || error_set(err, ERROR_FAILED, "cannot start libcurl: %s", curl_easy_strerror(code));
}

/* Every connection passes here with its resolved address, before it is made. */
static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)context;
    (void)purpose;
    int fd = socket(address->family, address->socktype, address->protocol);
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

static bool set_text(struct request *request, CURLoption option, const char *text)
{
    return curl_easy_setopt(request->easy, option, text) == CURLE_OK;
}

static bool restrict_protocols(struct request *request)
{
#if LIBCURL_VERSION_NUM >= 0x075500
    return set_text(request, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    return curl_easy_setopt(request->easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS)) == CURLE_OK;
#endif
}

static bool set_route(struct request *request)
{
    for (size_t i = 0; i < COUNT_OF(fixed_options); i++)
        if (curl_easy_setopt(request->easy, fixed_options[i].option, fixed_options[i].value) != CURLE_OK)
            return false;
    /* An empty proxy overrides the proxy variables: the host that the gate judged and recorded is the one dialled. */
    return restrict_protocols(request) && set_text(request, CURLOPT_PROXY, "") &&
           set_text(request, CURLOPT_URL, request->url) &&
           curl_easy_setopt(request->easy, CURLOPT_OPENSOCKETFUNCTION, open_socket) == CURLE_OK;
}

static bool set_authorities(struct request *request)
{
    const char *file = variable("SSL_CERT_FILE") ? variable("SSL_CERT_FILE") : variable("CURL_CA_BUNDLE");
    const char *folder = variable("SSL_CERT_DIR");
    if (!file)
        file = curl_version_info(CURLVERSION_NOW)->cainfo;
    request->trust =
        string_format("%s%s%s", file ? file : "of the system", folder ? " and " : "", folder ? folder : "");
    /* Beside a bundle, the default folder adds nothing but time. A TLS library without folders refuses the option. */
    if (file && !folder)
        set_text(request, CURLOPT_CAPATH, NULL);
    return (!file || set_text(request, CURLOPT_CAINFO, file)) && (!folder || set_text(request, CURLOPT_CAPATH, folder));
}

static bool set_method(struct request *request, const struct http_request *wanted)
{
    if (string_equal(wanted->method, "HEAD"))
        return curl_easy_setopt(request->easy, CURLOPT_NOBODY, 1L) == CURLE_OK;
    if (wanted->body.len == 0 && !string_equal(wanted->method, "POST"))
        return set_text(request, CURLOPT_CUSTOMREQUEST, wanted->method);
    return curl_easy_setopt(request->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)wanted->body.len) == CURLE_OK &&
           set_text(request, CURLOPT_COPYPOSTFIELDS, wanted->body.len ? wanted->body.data : "") &&
           set_text(request, CURLOPT_CUSTOMREQUEST, wanted->method);
}

static bool is_header(struct view line)
{
    size_t colon = view_find_byte(line, ':');
    for (size_t i = 0; i < line.len; i++)
        if ((unsigned char)line.data[i] < ' ' || line.data[i] == 0x7f)
            return false;
    return colon != NOT_FOUND && head_is_token(view_slice(line, 0, colon));
}

static void add_header(struct request *request, const char *line)
{
    request->headers = curl_slist_append(request->headers, line);
    if (!request->headers)
        abort();
}

static bool add_headers(struct request *request, const struct strings *headers, struct error *err)
{
    /* Many model servers never answer "Expect: 100-continue", which would cost a second on each large request. */
    add_header(request, "Expect:");
    for (size_t i = 0; headers && i < headers->count; i++) {
        if (!is_header(view_of(headers->items[i])))
            return error_set(err, ERROR_INVALID, "a header for %s is malformed or holds a control character",
                             request->origin);
        add_header(request, headers->items[i]);
    }
    return true;
}

bool request_prepare(struct request *request, const struct http_request *wanted, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    url_write(&text, wanted->url);
    request->url = buf_take(&text);
    url_write_origin(&text, wanted->url);
    request->origin = buf_take(&text);
    if (!head_is_token(view_of(wanted->method)))
        return error_set(err, ERROR_INVALID, "the method of a request to %s is malformed", request->origin);
    if (!add_headers(request, wanted->headers, err))
        return false;
    request->easy = curl_easy_init();
    return (request->easy && set_route(request) && set_authorities(request) && set_method(request, wanted) &&
            set_text(request, CURLOPT_USERAGENT, "holdfast/" HOLDFAST_VERSION) &&
            curl_easy_setopt(request->easy, CURLOPT_ERRORBUFFER, request->detail) == CURLE_OK &&
            curl_easy_setopt(request->easy, CURLOPT_HTTPHEADER, request->headers) == CURLE_OK) ||
           error_set(err, ERROR_FAILED, "%s refuses an option that Holdfast needs", curl_version());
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
    *request = (struct request){0};
}

static const char *proxy_note(void)
{
    return variable("HTTPS_PROXY") || variable("https_proxy") ? " (Holdfast does not use HTTPS_PROXY)" : "";
}

void request_explain(const struct request *request, CURLcode code, struct error *err)
{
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
        error_format(err, ERROR_NETWORK, "cannot connect to %s: %s; check the URL and that the server is running%s",
                     request->origin, detail, proxy_note());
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
