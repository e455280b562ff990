/* What the gate, the launcher and the tree worker say to each other about a sandboxed program. There is no way to run a
 * program unconfined: where confinement fails, the program does not start. */
#pragma once

#include "core/base/json.h"
#include "core/proto/names.h"

/* What is known of a kind of sandbox before one has been tried. */
struct sandbox_kind {
    const char *mechanism; /* in a few words */
    const char *lacks; /* NULL unless this is the reduced tier, whose boundaries show as `reduced` with these words */
    enum sandbox_tier best_tier;
    bool loopback;       /* it has a network of its own, which the proxy, published ports and stdio servers need */
    bool rights_by_name; /* a writable folder stays writable when it is replaced */
};

/* Why commands write directly, where the person has asked for that. */
#define SANDBOX_TIER_CHOSEN "\"sandbox\" in your config.json chooses that"

/* This platform's kind. The reduced one is given only if it is asked for, and if the platform has one. */
NEVER_NULL const struct sandbox_kind *sandbox_kind_of(bool reduced);

enum access {
    ACCESS_READ_ONLY,
    ACCESS_DIRECT,  /* writable, but for sealed and guarded paths and git directories */
    ACCESS_OVERLAY, /* all but masked paths are writable, and no write reaches the workspace */
};

enum outcome { OUTCOME_NOT_RUN, OUTCOME_EXITED, OUTCOME_TIMED_OUT, OUTCOME_STOPPED };
enum { LAUNCH_MAX_HOST_PORTS = 64 };

extern const char *const access_names[];
extern const char *const outcome_names[];
/* The variables that every sandbox inherits, and the others that the launcher reads, with spaces between them. */
extern const char launch_inherited_variables[];
extern const char launch_consulted_variables[];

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
    /* Under ACCESS_READ_ONLY, or NULL: folders of the work tree, by name, that are as under ACCESS_DIRECT. Missing ones
     * are created. */
    const struct strings *writable;
    bool lasting; /* it is inspected for as long as it runs */
    bool keep_caches;
    /* The command gets a listener of its own on the sandbox's loopback, and variables that name it as the proxy for
     * everything but that loopback. */
    bool proxy;
    /* With `proxy`: ports of the host's loopback that the person named. Each gets a listener on that very port inside,
     * unless a server of the run has it already. */
    const uint16_t *host_ports;
    size_t host_port_count;
};

/* Appends one field that holds a list, which may be NULL. Names and values need not be UTF-8. */
void launch_add_list(struct buf *body, const struct strings *list);
/* A new order with what the program may write, which is all that the tree worker learns of a launch. */
NEVER_NULL cJSON *launch_encode_rights(struct buf *body, const char *type, const struct launch *launch);
/* Adds the program and its network to such an order. */
void launch_encode_program(cJSON *order, struct buf *body, const struct launch *launch);
