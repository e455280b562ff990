/* Bytes as Base64, by mbedTLS. */
#pragma once

#include "core/base/buf.h"

void base64_encode(struct buf *out, struct view bytes);
