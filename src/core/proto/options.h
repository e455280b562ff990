/* The command line, parsed. src/ui/cli fills it in. Strings are lent by argv; NULL and 0 mean "not given". */
#pragma once

#include "core/base/strings.h"
#include "core/proto/names.h"

enum command {
    COMMAND_INTERACTIVE,
    COMMAND_RUN,
    COMMAND_EXEC,
    COMMAND_UNDO,
    COMMAND_DRAFTS,
    COMMAND_DRAFTS_DIFF,
    COMMAND_DRAFTS_LAND,
    COMMAND_DRAFTS_DROP,
    COMMAND_MODELS,
    COMMAND_DEMO,
    COMMAND_WATCH,
    COMMAND_MCP_LIST,
    COMMAND_MCP_ADD,
    COMMAND_MCP_REMOVE,
    COMMAND_MCP_APPROVE,
    COMMAND_TRUST,
    COMMAND_POLICY_CHECK,
    COMMAND_POLICY_EXPLAIN,
    COMMAND_POLICY_INIT,
    COMMAND_EVIDENCE_EXPORT,
    COMMAND_EVIDENCE_VERIFY,
    COMMAND_EVIDENCE_KEY,
    COMMAND_REPORT,
    COMMAND_REPORT_VERIFY,
    COMMAND_REPORT_PRUNE,
    COMMAND_SESSIONS,
    COMMAND_SESSIONS_EXPORT,
    COMMAND_HELP,
    COMMAND_VERSION,
};

enum output { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_STREAM_JSON };

struct options {
    enum command command;
    const char *name; /* the command's own words, such as "report verify"; for COMMAND_HELP, the one asked about */
    struct strings operands; /* the prompt's words, exec's command, or what a command acts on */
    const char *folder;
    const char *provider;
    const char *model;
    const char *base_url;
    const char *api;    /* one of api_names */
    const char *effort; /* one of effort_names */
    const char *mode;   /* one of mode_names */
    const char *theme;
    bool plain;
    bool completes; /* the operands are a shell's unfinished command line */
    struct strings policies;
    struct strings hosts;            /* each --allow-host, not yet parsed */
    struct strings published;        /* each --publish, not yet parsed */
    struct strings server_variables; /* these four are what `mcp add` writes, with `hosts` */
    struct strings server_headers;
    struct strings server_tools;
    const char *server_access;
    struct strings only; /* each --only and --with, as it was typed */
    struct strings with;
    bool yes;
    bool attended;      /* `mcp approve`, `drafts land` or `drafts drop` has a terminal to ask on */
    const char *format; /* of a report */
    const char *out;
    const char *html;
    struct strings runs; /* each --run */
    int64_t last;
    enum output output;
    bool json;
    bool all;
    bool approve;
    bool wait_for_approver;
    bool continues;
    const char *refusal; /* why that conversation cannot be resumed, which the gate reports */
    int64_t refusal_kind;
    const char *resume;      /* an id or its start; "" asks for the picker */
    struct strings required; /* each is a list of boundary ids, with commas between */
    const char *anchors;     /* a file with seals that were kept elsewhere */
    const char *key;         /* a file with a public key */
    const char *before;
    int64_t keep;
    int64_t timeout_s;
    int64_t max_turns;  /* model requests in one turn */
    int64_t probe_port; /* no flag sets it: holdfast-probe does, to the port of its decoy endpoint */
};

enum option_form { OPTION_TEXT, OPTION_LIST, OPTION_FLAG, OPTION_NUMBER };

/* All that the gate and the screen are told, besides the command. The last has no name. */
extern const struct option_member {
    const char *name;
    enum option_form form;
    size_t offset;
} option_members[];

/* Reads what options_write wrote. `words` ends with NULL, and is lent to `options`. */
MUST_USE bool options_read(struct options *options, char *const *words);
void options_free(struct options *options);

static inline bool options_are_about_mcp(const struct options *options)
{
    return options->command >= COMMAND_MCP_LIST && options->command <= COMMAND_MCP_APPROVE;
}

static inline bool options_are_about_drafts(const struct options *options)
{
    return options->command >= COMMAND_DRAFTS && options->command <= COMMAND_DRAFTS_DROP;
}

static inline bool options_need_model(const struct options *options)
{
    return options->command < COMMAND_EXEC || (options->command > COMMAND_MODELS && !options_are_about_mcp(options));
}

static inline bool options_are_headless(const struct options *options)
{
    return options->command == COMMAND_RUN || !options_need_model(options);
}
