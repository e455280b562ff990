/* One program to be run in a sandbox, and its rights. */
#pragma once

#include "core/proto/launch.h"

/* A stdio MCP server. It gets a home and a network namespace of its own, and an open input. */
struct launch_server {
    const char *name;
    const struct strings *arguments; /* the program, then its arguments; no shell reads them */
    const struct strings *variables; /* "NAME=value", in place of those that the user passes to commands */
    const char *folder;              /* where it starts, or NULL for the workspace */
};

struct launch {
    const struct launch_server *server; /* if set, it runs in place of `command` */
    const char *command; /* a shell command line, run in the starting folder with empty input and no terminal */
    enum access access;
    bool git_writable; /* under ACCESS_DIRECT: the person approved this command for git directories */
    bool lasting;      /* it is inspected for as long as it runs */
    bool keep_caches;
    /* The command gets a listener of its own on the sandbox's loopback, and variables that name it as the proxy for
     * everything but that loopback. */
    bool proxy;
    /* With `proxy`: ports of the host's loopback that the person named. Each gets a listener on that very port inside,
     * unless a server of the run has it already. */
    const uint16_t *host_ports;
    size_t host_port_count;
};
