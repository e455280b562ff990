#include "net/http/proxy_request.h"

#include "core/base/escape.h"
#include "core/base/hex.h"

enum { MAX_FIELDS = 128, HTTP_PORT = 80 };

struct field {
    struct view name;
    struct view value;
};

struct fields {
    struct field items[MAX_FIELDS];
    size_t count;
};

/* Meant for the proxy, or written anew. */
static const char *const dropped[] = {"host",    "connection",     "keep-alive",       "te",
                                      "upgrade", "content-length", "transfer-encoding"};

size_t proxy_head_length(struct view bytes)
{
    /* Bare line feeds end a head too, so that such a client gets an error and not a wait. */
    size_t proper = view_find(bytes, VIEW("\n\r\n"));
    size_t bare = view_find(bytes, VIEW("\n\n"));
    if (bare < proper)
        return bare + 2;
    return proper == NOT_FOUND ? NOT_FOUND : proper + 3;
}

static bool is_token(struct view text)
{
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte <= ' ' || byte > '~' || view_find_byte(VIEW("\"(),/:;<=>?@[\\]{}"), (char)byte) != NOT_FOUND)
            return false;
    }
    return text.len > 0;
}

static bool take_line(struct view *rest, struct view *line, struct error *err)
{
    size_t end = view_find(*rest, VIEW("\r\n"));
    if (end == NOT_FOUND)
        return error_set(err, ERROR_INVALID, "each line of a request must end with CR LF");
    *line = view_slice(*rest, 0, end);
    *rest = view_from(*rest, end + 2);
    for (size_t i = 0; i < line->len; i++)
        if (((unsigned char)line->data[i] < ' ' && line->data[i] != '\t') || line->data[i] == 0x7f)
            return error_set(err, ERROR_INVALID, "a line of the request holds a control character");
    return true;
}

static bool parse_fields(struct fields *fields, struct view rest, struct error *err)
{
    for (struct view line; take_line(&rest, &line, err);) {
        if (line.len == 0)
            return true;
        size_t colon = view_find_byte(line, ':');
        if (colon == NOT_FOUND || !is_token(view_slice(line, 0, colon)))
            return error_set(err, ERROR_INVALID, "a header must be one line of the form `Name: value`");
        if (fields->count == MAX_FIELDS)
            return error_set(err, ERROR_INVALID, "a request may have at most %d headers", MAX_FIELDS);
        fields->items[fields->count++] =
            (struct field){view_slice(line, 0, colon), view_trim(view_from(line, colon + 1))};
    }
    return false;
}

static bool is_hop_by_hop(const struct fields *fields, struct view name)
{
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        if (view_is_caseless(name, dropped[i]))
            return true;
    AUTO_FREE char *terminated = view_copy(name);
    for (size_t i = 0; i < fields->count; i++) {
        if (!view_is_caseless(fields->items[i].name, "connection"))
            continue;
        for (struct view rest = fields->items[i].value, option; view_split(&rest, ',', &option);)
            if (view_is_caseless(view_trim(option), terminated))
                return true;
    }
    return view_is_caseless(view_slice(name, 0, VIEW("proxy-").len), "proxy-");
}

static bool add_framing(struct proxy_request *request, const struct fields *fields, struct error *err)
{
    bool framed = false;
    for (const struct field *field = fields->items; field < fields->items + fields->count; field++) {
        bool counted = view_is_caseless(field->name, "content-length");
        if (!counted && !view_is_caseless(field->name, "transfer-encoding"))
            continue;
        if (framed)
            return error_set(err, ERROR_INVALID, "a request may have one Content-Length or one Transfer-Encoding");
        framed = true;
        if (counted && view_to_number(field->value, &request->body.left)) {
            request->body.state = request->body.left ? BODY_COUNTED : BODY_ENDED;
            buf_format(&request->head, "Content-Length: %llu\r\n", (unsigned long long)request->body.left);
        } else if (!counted && view_is_caseless(field->value, "chunked")) {
            request->body.state = BODY_CHUNK_START;
            buf_append_string(&request->head, "Transfer-Encoding: chunked\r\n");
        } else {
            return error_set(err, ERROR_INVALID, "Content-Length must be a number, and Transfer-Encoding `chunked`");
        }
    }
    return true;
}

static bool proxy_request_rebuild(struct proxy_request *request, struct view method, struct view target,
                                  struct view version, const struct fields *fields, struct error *err)
{
    AUTO_URL struct url url = {0};
    if (!url_parse(&url, target, err))
        return error_prefix(err, "this is a proxy, which needs a whole URL");
    if (url.secure)
        return error_set(err, ERROR_INVALID, "an https:// URL must be reached with CONNECT");
    request->host = url.host;
    if (url.host.port == HTTP_PORT)
        url.host.port = 0;
    buf_format(&request->head, "%.*s %s %.*s\r\nHost: ", VIEW_ARGS(method), url.target, VIEW_ARGS(version));
    host_write(&request->head, &url.host);
    buf_append_string(&request->head, "\r\n");
    for (const struct field *field = fields->items; field < fields->items + fields->count; field++)
        if (!is_hop_by_hop(fields, field->name))
            buf_format(&request->head, "%.*s: %.*s\r\n", VIEW_ARGS(field->name), VIEW_ARGS(field->value));
    if (!add_framing(request, fields, err))
        return false;
    buf_append_string(&request->head, "Connection: close\r\n\r\n");
    return true;
}

bool proxy_request_parse(struct proxy_request *request, struct view head, struct error *err)
{
    *request = (struct proxy_request){0};
    if (head.len > PROXY_MAX_HEAD)
        return error_set(err, ERROR_INVALID, "a request's head may have at most %zu KiB", PROXY_MAX_HEAD >> 10);
    struct view line = {0};
    struct view method = {0};
    struct view target = {0};
    struct fields fields = {0};
    if (!take_line(&head, &line, err))
        return false;
    if (!view_split(&line, ' ', &method) || !view_split(&line, ' ', &target) || !is_token(method) ||
        !(view_is(line, "HTTP/1.1") || view_is(line, "HTTP/1.0")))
        return error_set(err, ERROR_INVALID, "a request must start with a method, a target and HTTP/1.1 or HTTP/1.0");
    if (!parse_fields(&fields, head, err))
        return false;
    if (!view_is(method, "CONNECT"))
        return proxy_request_rebuild(request, method, target, line, &fields, err);
    request->tunnel = true;
    request->body.state = BODY_ENDLESS;
    return host_parse(&request->host, target, err) &&
           (request->host.port || error_set(err, ERROR_INVALID, "CONNECT needs a host and a port"));
}

void proxy_request_free(struct proxy_request *request)
{
    buf_free(&request->head);
    *request = (struct proxy_request){0};
}

static bool take_size_byte(struct proxy_body *body, char byte)
{
    int digit = hex_digit(byte);
    if (digit < 0) {
        bool sized = body->state == BODY_CHUNK_SIZE;
        body->state = BODY_CHUNK_LINE;
        return sized && (byte == '\r' || byte == ';');
    }
    if (body->left > UINT64_MAX >> 4)
        return false;
    body->left = body->left << 4 | (uint64_t)digit;
    body->state = BODY_CHUNK_SIZE;
    return true;
}

/* False if the byte has no place here. */
static bool take_framing_byte(struct proxy_body *body, char byte)
{
    switch (body->state) {
    case BODY_CHUNK_START:
    case BODY_CHUNK_SIZE:
        return take_size_byte(body, byte);
    case BODY_CHUNK_LINE:
        if (byte == '\n')
            body->state = body->left ? BODY_CHUNK_DATA : BODY_TRAILER_START;
        return true;
    case BODY_CHUNK_END:
        if (byte == '\n')
            body->state = BODY_CHUNK_START;
        return byte == '\r' || byte == '\n';
    case BODY_TRAILER_START:
        if (byte != '\r')
            body->state = byte == '\n' ? BODY_ENDED : BODY_TRAILER;
        return true;
    case BODY_TRAILER:
        if (byte == '\n')
            body->state = BODY_TRAILER_START;
        return true;
    case BODY_ENDED:
    case BODY_ENDLESS:
    case BODY_COUNTED:
    case BODY_CHUNK_DATA:
        break;
    }
    return false;
}

size_t proxy_body_take(struct proxy_body *body, struct view bytes)
{
    if (body->state == BODY_ENDLESS)
        return bytes.len;
    size_t taken = 0;
    while (taken < bytes.len && body->state != BODY_ENDED) {
        if (body->state == BODY_COUNTED || body->state == BODY_CHUNK_DATA) {
            size_t count = body->left < bytes.len - taken ? (size_t)body->left : bytes.len - taken;
            taken += count;
            body->left -= count;
            if (body->left == 0)
                body->state = body->state == BODY_COUNTED ? BODY_ENDED : BODY_CHUNK_END;
        } else if (take_framing_byte(body, bytes.data[taken])) {
            taken++;
        } else {
            body->state = BODY_ENDED;
        }
    }
    return taken;
}

void proxy_write_refusal(struct buf *out, const struct error *why)
{
    /* Many clients show only the status line. */
    static const struct {
        enum error_kind kind;
        const char *status;
    } statuses[] = {
        {ERROR_INVALID, "400 Holdfast cannot read this request"},
        {ERROR_DENIED, "403 Blocked by Holdfast"},
        {ERROR_REJECTED, "403 Blocked by Holdfast"},
        {ERROR_INTERRUPTED, "403 Blocked by Holdfast"},
        {ERROR_TIMEOUT, "504 Holdfast waited too long"},
    };
    const char *status = "502 Holdfast could not connect";
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        if (statuses[i].kind == why->kind)
            status = statuses[i].status;
    AUTO_BUF struct buf text = {0};
    utf8_escape(&text, view_of(why->message), ESCAPE_LINE);
    AUTO_FREE char *body = string_format("holdfast: %s\n", buf_string(&text));
    buf_format(out,
               "HTTP/1.1 %s\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: %zu\r\n"
               "Connection: close\r\n\r\n%s",
               status, view_of(body).len, body);
}
