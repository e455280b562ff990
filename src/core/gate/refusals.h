/* Builds `refusal` events. They record a refusal that no `policy_violation`, approval answer or `egress` event covers.
 * Code that tells the model or the person of such a refusal must emit one, so that the audit log and the report have
 * it. */
#pragma once

#include "core/gate/run.h"

/* A new event. `kind` is an effect's kind, `access`, `tool` or `budget`. `rule` is kept in the clear, so it may hold no
 * outside text but names. `action` is the one that was refused or that met the refusal, and may be NULL. */
NEVER_NULL cJSON *refusals_event(const struct action *action, const char *kind, const char *layer, const char *rule);
/* Emits one about an MCP server, or about its `tool` unless that is NULL. */
void refusals_record_mcp(struct run *run, const char *server, const char *tool, const char *layer, const char *rule);
