/* What a tool is. src/tools has one file for each. A tool holds no authority: it turns the model's arguments into
 * requests to the gate, and the gate's replies into text for the model. */
#pragma once

#include "core/base/map.h"
#include "core/proto/message.h"

struct tool_context {
    /* Sends a request (docs/protocol.md) and waits. A refusal or failure comes back as `err`. */
    bool (*request)(void *gate, struct message *reply, const cJSON *request, struct view body, struct error *err);
    void *gate;
    /* What the model has been shown of each file, by name. The tools own the format; each value is one allocation. */
    struct map *seen;
};

enum parameter_type { PARAMETER_STRING, PARAMETER_INTEGER, PARAMETER_BOOLEAN, PARAMETER_STRINGS, PARAMETER_INTEGERS };

struct parameter {
    const char *name;
    enum parameter_type type;
    bool required;
    const char *description;
};

struct tool {
    const char *name;
    const char *description;
    const struct parameter *parameters; /* ends with a NULL name; the schema and the argument check derive from it */
    /* `arguments` has been checked against `parameters`. Appends the result to `out`. On failure the model gets
     * `err`, followed by whatever is in `out`. */
    bool (*run)(struct buf *out, const struct tool_context *context, const cJSON *arguments, struct error *err);
};

/* Tools that are known only at run time. Their schemas are their own, and so is the check of their arguments. */
struct tool_source {
    const char *prefix; /* of all their names */
    /* Appends to the list that a model request offers. */
    bool (*offer)(cJSON *tools, const struct tool_context *context, struct error *err);
    /* The tool is that of the call under way. */
    bool (*run)(struct buf *out, const struct tool_context *context, struct view arguments, struct error *err);
};
