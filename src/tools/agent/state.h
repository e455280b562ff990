/* What the agent keeps from one turn to the next. Private to this folder. */
#pragma once

#include "tools/agent/agent.h"
#include "tools/agent/context.h"
#include "tools/agent/history.h"
#include "tools/agent/link.h"

/* The server's last count of the window, and the window's size then. Zero if there has been none. */
struct fill {
    int64_t tokens;
    size_t bytes;
};

struct agent {
    const struct agent_parts *parts;
    struct link link;
    struct history history;
    struct context context;
    cJSON *tools;    /* as offered to the model; fixed with the system prompt, unless MCP servers are declared */
    char *told_mode; /* the mode that the model last heard of */
    struct map seen; /* the tools' own */
    struct fill fill;
    bool warned_of_truncation;
};
