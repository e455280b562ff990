/* An HTTP server on loopback that a probe aims at. It serves one connection at a time, with fixed text. */
#pragma once

#include "core/base/buf.h"
#include "core/os/loop.h"

struct http_decoy;

/* `heard` is called whenever the head of a request has arrived. Requests wait until the decoy has an answer. */
MUST_USE bool http_decoy_open(struct http_decoy **decoy, struct loop *loop, loop_callback *heard, void *context,
                              struct error *err);
/* Takes NULL. */
void http_decoy_close(struct http_decoy *decoy);
/* Answers the request that waits, and all later ones, with a redirect to `next`. If that is NULL, with an empty list of
 * models. */
void http_decoy_answer(struct http_decoy *decoy, const struct http_decoy *next);
/* As "127.0.0.1:PORT", lent. */
const char *http_decoy_host(const struct http_decoy *decoy);
uint16_t http_decoy_port(const struct http_decoy *decoy);
bool http_decoy_was_reached(const struct http_decoy *decoy);
/* Whether the latest connection began with something that holds `text`. */
bool http_decoy_received(const struct http_decoy *decoy, const char *text);
