/* What an approval of an MCP server would pin, for the screen and for a plain terminal alike. */
#pragma once

#include "core/base/json.h"
#include "ui/text/line.h"

/* `items` is a request's `pinned`, or NULL. A changed text is shown as a diff, a new one whole, and nothing is cut. */
void pinned_render(struct lines *out, const cJSON *items, size_t width);
