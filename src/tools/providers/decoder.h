/* What the three APIs' responses share: events, size limits, faults, and a body that turns out to be no stream. Each
 * API adds a dialect, which reads one event at a time. tools/agent/wire.h has the contract. */
#pragma once

#include "core/proto/sse.h"
#include "tools/agent/wire.h"

/* Blocks or items in one answer. */
#define ANSWER_MAX_PARTS (4 * ANSWER_MAX_CALLS)

struct dialect {
    const char *title;
    size_t state_size;
    /* `json` is valid: an event, or the whole body unless `streaming`. */
    void (*read)(struct decoder *decoder, struct view json);
    /* Completes the entry and frees what the state owns. Called once, after a fault too. */
    void (*end)(struct decoder *decoder);
    bool ends_with_done; /* `[DONE]` alone shows that the answer is whole */
};

struct decoder {
    const struct dialect *dialect;
    void *state; /* the dialect's; zeroed at first */
    struct answer_sink sink;
    struct sse sse;
    struct buf plain; /* the body, for as long as it may turn out to be no stream */
    size_t received;
    bool streaming; /* an event has come */
    bool repaired;  /* bad characters in the event in hand were replaced */
    bool flushing;  /* the event in hand may have been cut short */
    bool finished;  /* the answer is whole, though usage or an error may follow */
    bool done;      /* nothing more is read */
    bool failed;
    struct fault fault;
};

NEVER_NULL struct decoder *decoder_open(const struct dialect *dialect, const struct answer_sink *sink);
void decoder_feed(struct decoder *decoder, struct view bytes);
MUST_USE bool decoder_close(struct decoder *decoder, struct fault *fault);

/* For dialects. The first fault stands. */
void decoder_fail(struct decoder *decoder, enum fault_kind kind, const char *message);
/* `json` holds the provider's own error. */
void decoder_fail_as_told(struct decoder *decoder, struct view json);
void decoder_show(const struct decoder *decoder, enum piece piece, struct view text);
/* Whether the answer may have one more of what it has `count` of. If not, the response has failed. */
MUST_USE bool decoder_has_room(struct decoder *decoder, size_t count, size_t most, const char *what);
void decoder_add_arguments(const struct decoder *decoder, struct call *call, struct view text);
