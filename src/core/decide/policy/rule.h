/* The rules by which something is allowed, asked about or refused. Code decides on a rule's name. Its text is for
 * people, and is the form in which events and the audit log have it, so a released text must not change. */
#pragma once

#include "core/base/memory.h"

/* A rule's text is its start, its argument, then its end. */
#define RULES(X)                                                                                                       \
    X(RULE_NONE, "no rule allows it", "")                                                                              \
    X(RULE_MODES, "modes: ", " is not listed")                                                                         \
    X(RULE_UNATTENDED_MODE, "unattended.maxPermissionMode: ", "")                                                      \
    X(RULE_SANDBOX_AT_LEAST, "sandbox.atLeast: ", "")                                                                  \
    X(RULE_PATHS_DENY, "paths.deny: ", "")                                                                             \
    X(RULE_PATHS_ALLOW, "paths.allow: the path is not listed", "")                                                     \
    X(RULE_PATHS_READ_ONLY, "paths.readOnly: ", "")                                                                    \
    X(RULE_TOOLS_DENY, "tools.deny: ", "")                                                                             \
    X(RULE_TOOLS_ALLOW, "tools.allow: the tool is not listed", "")                                                     \
    X(RULE_COMMANDS_DENY, "commands.deny: ", "")                                                                       \
    X(RULE_COMMANDS_DEFAULT_DENY, "commands.defaultDeny", "")                                                          \
    X(RULE_COMMANDS_ALLOW, "commands.allow: ", "")                                                                     \
    X(RULE_NETWORK, "network: ", "")                                                                                   \
    X(RULE_HOSTS_DENY, "hosts.deny: ", "")                                                                             \
    X(RULE_HOSTS_ALLOW, "hosts.allow: the host is not listed", "")                                                     \
    X(RULE_PROVIDERS_ALLOW, "providers.allow: the provider is not listed", "")                                         \
    X(RULE_MODELS_ALLOW, "models.allow: the model is not listed", "")                                                  \
    X(RULE_MCP_ALLOW, "mcp.allow: the server is not listed", "")                                                       \
    X(RULE_AUDIT_SINKS, "audit.sinks: ", "")                                                                           \
    X(RULE_UNRESOLVED, "the path is not resolved", "")                                                                 \
    X(RULE_OUTSIDE, "outside the workspace", "")                                                                       \
    X(RULE_OWN_FILE, "Holdfast's own file or folder", "")                                                              \
    X(RULE_HIDE, "hide: ", "")                                                                                         \
    X(RULE_SEALED, "sealed: ", "")                                                                                     \
    X(RULE_GUARDED, "guarded: ", "")                                                                                   \
    X(RULE_READABLE, "readable path", "")                                                                              \
    X(RULE_HARD_LINK, "hard link to an unreadable file", "")                                                           \
    X(RULE_IRREVERSIBLE, "cannot be undone", "")                                                                       \
    X(RULE_TOUCH, "only a new time", "")                                                                               \
    X(RULE_DRAFTED, "stays in the draft", "")                                                                          \
    X(RULE_MODE, "mode: ", "")                                                                                         \
    X(RULE_GRANT, "grant", "")                                                                                         \
    X(RULE_COMMAND_GRANT, "approved for this command", "")                                                             \
    X(RULE_TYPED, "typed by the person", "")                                                                           \
    X(RULE_DIRECT_UNCHOSEN, "no overlay works here, and direct mode is not chosen", "")                                \
    X(RULE_RESTORING, "undo or redo", "")                                                                              \
    X(RULE_YES_FLAG, "--yes", "")                                                                                      \
    X(RULE_ENDPOINT, "model endpoint", "")                                                                             \
    X(RULE_NOT_ENDPOINT, "not the model endpoint", "")                                                                 \
    X(RULE_MODEL_LIST, "list of models", "")                                                                           \
    X(RULE_NEW_HOST, "new host", "")                                                                                   \
    X(RULE_PORT, "a published port always asks", "")                                                                   \
    X(RULE_MCP_SERVER, "approved MCP server", "")                                                                      \
    X(RULE_MCP_CALL, "MCP call", "")                                                                                   \
    X(RULE_MCP_PIN, "an MCP server is used only as pinned", "")                                                        \
    X(RULE_OTHER, "", "") /* its argument is all of its text; nothing may be decided on it */

enum rule {
#define X(name, start, end) name,
    RULES(X)
#undef X
};

/* Why something is allowed, refused or restricted. `layer` is lent by the policy, or is a constant. */
struct ruling {
    char rule[256];    /* the text, such as "paths.deny: secrets/x" */
    const char *layer; /* "machine", "user", "repository" or "flag"; "built-in" for what no file can change; "person" */
    enum rule kind;
};

/* Fills a ruling, unless that is NULL, and returns false. `argument` is NULL for a rule that has none. */
bool ruling_give(struct ruling *why, const char *layer, enum rule rule, const char *argument);
/* The same for a rule that has no name in RULES. Its kind is RULE_OTHER. */
PRINTF_LIKE(3, 4) bool ruling_set(struct ruling *why, const char *layer, const char *format, ...);
