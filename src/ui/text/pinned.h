/* What an approval of an MCP server would pin, for the screen and for a plain terminal alike. */
#pragma once

#include "core/base/json.h"
#include "ui/text/line.h"

/* Adds nothing unless the request has `pinned`. A changed text is shown as a diff, a new one whole, and nothing is cut.
 */
void pinned_render(struct lines *out, const cJSON *request, size_t width);
/* The warning to show, and what an approval does. For a request about anything else these are its own `warning` and
 * `once`, or "". */
NEVER_NULL const char *pinned_warning(const cJSON *request);
NEVER_NULL const char *pinned_meaning(const cJSON *request);
