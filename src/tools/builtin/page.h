/* A web page's bytes as UTF-8 text. Pure. */
#pragma once

#include "core/proto/url.h"

/* `type` is the Content-Type header, and `url` where the bytes came from. Binary data is an error. */
MUST_USE bool page_to_text(struct buf *out, struct view bytes, struct view type, const struct url *url,
                           struct error *err);
