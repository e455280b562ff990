/* The agent process: the turn loop. It holds one socket to the gate and no authority. */
#pragma once

#include "core/os/channel.h"
#include "core/proto/role.h"
#include "tools/agent/tool.h"

struct wire_format;

struct agent_parts {
    const struct tool *const *tools;          /* ends with NULL */
    const struct wire_format *const *formats; /* ends with NULL */
    const struct tool_source *mcp;            /* may be NULL */
    confine_function *confine;
};

/* Confines the process, then serves turns until the gate closes the channel. */
void agent_serve(struct channel *channel, const struct agent_parts *parts);
