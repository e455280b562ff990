/* MCP servers as the user's config and the workspace's .mcp.json declare them. Loading expands nothing and starts
 * nothing: see core/gate/mcp/standing.h for the one way from here to a server that may run. */
#pragma once

#include "core/store/config.h"

#define MCP_REPOSITORY_FILE ".mcp.json"

enum { MCP_MAX_SERVERS = 64, MCP_MAX_NAME = 40, MCP_DEFAULT_TIMEOUT_S = 120 };

struct mcp_server {
    char *name; /* letters, digits, - and _, with no two _ in a row and none at the end */
    bool from_repository;
    bool disabled;
    char *url;                /* NULL for a stdio server */
    struct strings headers;   /* "Name: value", sorted */
    struct strings arguments; /* the command, then its arguments; empty for a remote server */
    struct strings variables; /* "NAME=value", sorted */
    char *folder;             /* `cwd`, or NULL for the workspace */
    struct strings hosts;     /* that a stdio server reaches without asking; each passes host_parse */
    bool writes;              /* `workspace` is "write" */
    struct strings allow;     /* tools that are called without asking; always empty for a repository's server */
    int64_t timeout_s;        /* of one call */
};

/* Zero is valid. */
struct mcp_servers {
    struct mcp_server *items; /* the user's first */
    size_t count;
    struct strings warnings; /* what was left out of .mcp.json, and why */
};

/* Nothing in the workspace can make this fail. `workspace` is an absolute path. */
void mcp_servers_load(struct mcp_servers *servers, const struct config *config, const char *workspace);
void mcp_servers_free(struct mcp_servers *servers);
/* Lends it, or gives NULL. */
const struct mcp_server *mcp_servers_find(const struct mcp_servers *servers, const char *name);
/* Drops all but `server`, which is one of them, and lends it anew. */
const struct mcp_server *mcp_servers_keep_only(struct mcp_servers *servers, const struct mcp_server *server);

/* One member of `mcpServers`. Free `server` whatever the result. */
MUST_USE bool mcp_server_parse(struct mcp_server *server, const char *name, const cJSON *entry, bool from_repository,
                               struct error *err);
/* Wipes the values. */
void mcp_server_free(struct mcp_server *server);
