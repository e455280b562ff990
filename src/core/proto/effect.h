/* The closed set of things that Holdfast can do to the world. Policy judges these and nothing else. */
#pragma once

#include "core/proto/change.h"
#include "core/proto/url.h"

enum effect_kind {
    EFFECT_NONE, /* always denied */
    EFFECT_READ,
    EFFECT_LIST,
    EFFECT_SEARCH,
    EFFECT_WRITE,
    EFFECT_REMOVE,
    EFFECT_EXECUTE,
    EFFECT_MODEL,
    EFFECT_HTTP,
    EFFECT_PIN,     /* the MCP server named `text` may run, or offer its tools */
    EFFECT_PUBLISH, /* the host's `url` leads to the same port of the sandbox */
    EFFECT_MCP,     /* a call of `tool` on `server`, with the arguments in `text` */
};

/* Where a model is served. */
struct model_site {
    const struct url *url;
    const char *built_in; /* the provider's name if it is a built-in one at its own origin; else NULL */
};

#define MCP_TOOL_PREFIX "mcp__"

/* Everything in it is lent by whoever holds the action. */
struct effect {
    enum effect_kind kind;
    const struct place *place;       /* read, list, search, write, remove */
    const struct change *change;     /* write, remove */
    const char *text;                /* search: the pattern; execute: the command line; model: the model's id */
    const struct url *url;           /* model, http; an empty target stands for any bytes to that host */
    const struct model_site *listed; /* model: it asks only for this endpoint's list of models, and has no `text` */
    bool of_draft;                   /* write, remove: it lands from a draft, which no grant covers */
    const char *server;              /* mcp; execute: the MCP server that it starts, or NULL */
    const char *tool;                /* mcp: as the server names it */
    const char *pin;                 /* mcp: the digest of that tool's definition */
    bool tool_allowed;               /* mcp: the person's config lets it be called without asking */
    bool enters_direct;     /* a command that would write directly, though the person has not chosen direct mode */
    bool server_writes;     /* mcp: the server may write to the workspace */
    const char *server_url; /* pin: as it is declared, for a remote server */
};

/* NULL past the last kind. */
const char *effect_kind_name(enum effect_kind kind);
/* The effect as events carry it. */
NEVER_NULL cJSON *effect_describe(const struct effect *effect);
/* The effect in a few words, for messages: "reading src/a.c". */
void effect_phrase(struct buf *out, const struct effect *effect);
