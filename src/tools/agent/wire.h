/* What a model API is. src/tools/providers has one table for each: history to request bytes, and response bytes to an
 * answer. A format keeps nothing between requests and does no I/O. */
#pragma once

#include "core/base/json.h"
#include "core/proto/names.h"
#include "tools/agent/history.h"

#define ANSWER_MAX_CALLS ((size_t)128)
#define RESPONSE_MAX_BYTES MIB(64)

struct model_request {
    const char *model;
    const char *source; /* opaque parts of the history are sent only if they came from here */
    const struct history *history;
    const cJSON *tools; /* a list of `name`, `description` and `parameters`, a JSON Schema */

    /* Each of these may be NULL, empty or 0, which leaves the choice to the format or the server. */
    const char *provider;   /* its name, where vendors spell one thing in two ways */
    const char *effort;     /* one of effort_names */
    const char *thinking;   /* Messages: the kind that the model takes, "adaptive" or "enabled"; or "none" */
    int64_t max_output;     /* tokens */
    const char *session_id; /* lets a provider find its prompt cache */
};

enum finish {
    FINISH_COMPLETE,
    FINISH_CUT_OFF, /* by the token limit */
    FINISH_REFUSED, /* by the model or the provider's filter */
};

struct usage {
    bool known;
    int64_t input;  /* `cached` and `cache_write` included */
    int64_t output; /* reasoning included */
    int64_t cached;
    int64_t cache_write;
    int64_t reasoning;
    bool cost_known; /* the provider itself said what the request cost */
    double cost;     /* US dollars */
};

struct answer {
    struct entry entry;
    enum finish finish;
    struct usage usage;
};

enum fault_kind {
    FAULT_LASTING,
    FAULT_PASSING,  /* the same request may succeed later */
    FAULT_OVERFLOW, /* the history does not fit the model's context */
};

struct fault {
    enum fault_kind kind;
    struct error error;
};

enum piece { PIECE_TEXT, PIECE_REASONING };

/* Where a response goes. `show` gets each piece as it arrives: valid UTF-8, and never empty. */
struct answer_sink {
    struct answer *answer;
    void (*show)(void *context, enum piece piece, struct view text);
    void *context;
};

struct decoder;

struct wire_format {
    enum api api;
    bool signs_tools; /* its reasoning is valid only with the tool list that it was made with */
    void (*write_request)(struct buf *out, const struct model_request *request);

    /* For the body of a successful response. The outcome does not depend on how the bytes are split. */
    struct decoder *(*open)(const struct answer_sink *sink);
    void (*feed)(struct decoder *decoder, struct view bytes);
    /* Frees the decoder. False unless the response was whole and held no error; the answer then has what had arrived,
     * and none of its calls may run. */
    bool (*close)(struct decoder *decoder, struct fault *fault);

    /* For any other status. */
    void (*explain)(struct fault *fault, int status, struct view body);
};
