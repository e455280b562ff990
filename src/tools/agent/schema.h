/* What the model is told of a tool's arguments, and the check that it kept to that. Both come from `parameters`. */
#pragma once

#include "tools/agent/tool.h"

/* The tool's `name`, `description` and `parameters`, a JSON Schema. The caller owns it. */
NEVER_NULL cJSON *schema_describe(const struct tool *tool);
/* Parses and checks the model's text. No text means no arguments, and null means an absent one. The caller owns
 * `*arguments`, after a failure too. */
MUST_USE bool schema_parse_arguments(cJSON **arguments, const struct tool *tool, struct view text, struct error *err);
