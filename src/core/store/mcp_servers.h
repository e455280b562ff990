/* MCP servers as the user's config and the workspace's .mcp.json declare them. Nothing in them is expanded
 * yet: see mcp_queries.c for the one way from here to a server that may run. */
#pragma once

#include "core/store/config.h"

#define MCP_REPOSITORY_FILE ".mcp.json"
#define MCP_LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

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
    struct strings hosts;     /* that a stdio server reaches without asking */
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

/* Adds one that mcp_entry_describe described in another process. False if it breaks a rule above, or its name is taken;
 * the list is then only to be freed. */
MUST_USE bool mcp_servers_add(struct mcp_servers *servers, const cJSON *json, bool from_repository);
void mcp_servers_free(struct mcp_servers *servers);

MUST_USE bool mcp_server_check_name(const char *name, struct error *err);
/* Wipes the values. */
void mcp_server_free(struct mcp_server *server);
