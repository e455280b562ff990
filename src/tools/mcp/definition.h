/* What follows from a tool's definition, which is a validated JSON object. No I/O. */
#pragma once

#include "core/base/json_text.h"
#include "core/base/strings.h"

/* Why a tool cannot be offered. With `mirrored`, its `x-mcp-header` marks count too. */
MUST_USE bool mcp_definition_check(struct view definition, bool mirrored, struct error *err);
/* Appends the headers that mirror a call: `Mcp-Name`, and `Mcp-Param-*` for each marked argument. The model picks the
 * values, so any that is not plain goes as Base64. */
void mcp_definition_headers(struct strings *headers, struct view definition, struct view arguments);
