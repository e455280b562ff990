/* One request as a libcurl handle: every option that Holdfast sets, and what libcurl's failures mean. */
#pragma once

#include "net/http/client.h"

#include <curl/curl.h>

enum { REQUEST_CONNECT_MS = 30000 };

/* libcurl keeps pointers into it, so it may not move. */
struct request {
    CURL *easy;
    struct curl_slist *headers;
    char *url;
    char *origin; /* for errors, which never quote the path or query */
    char *trust;  /* where the certificate authorities come from, in words */
    char *via;    /* the company proxy without its password, or NULL */
    struct http_route route;
    struct http_totals totals;
    size_t body_unsent;
    bool head_sent; /* of the request itself, and not of a CONNECT before it */
    bool admitted;  /* the route let an address through */
    bool refused;   /* it turned one away */
    char detail[CURL_ERROR_SIZE];
};

/* Starts libcurl. Pair a success with curl_global_cleanup. */
MUST_USE bool request_start_library(struct error *err);
/* Appends the certificate authorities that a confined process must still be able to read. */
void request_list_readable(struct strings *paths);
/* `request` starts zeroed; free it either way. */
MUST_USE bool request_prepare(struct request *request, const struct http_request *wanted,
                              const struct http_route *route, struct error *err);
/* The same, for a connection that carries no request. */
MUST_USE bool request_prepare_dial(struct request *request, const struct host *host, const struct http_route *route,
                                   struct error *err);
/* Once libcurl has made that connection: a descriptor for it that outlives the request, or -1. */
int request_take_socket(const struct request *request, struct error *err);
void request_free(struct request *request);
/* Fills `err`, with ERROR_NETWORK only if trying again could help. */
void request_explain(const struct request *request, CURLcode code, struct error *err);
