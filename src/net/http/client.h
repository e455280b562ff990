/* HTTP transfers through libcurl's multi interface, on the gate's loop. */
#pragma once

#include "core/proto/http.h"

extern const struct http_ops http_client;
