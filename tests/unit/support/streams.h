/* Decodes a model's response for the tests of the wire formats. */
#pragma once

#include "tools/agent/wire.h"

struct decoded {
    bool whole;
    struct answer answer;
    struct fault fault;
    struct buf reasoning; /* all that was shown of it */
    struct buf trace;     /* each piece shown, in order */
    struct buf calls;     /* a line for each: "id name arguments" */
};

#define AUTO_DECODED CLEANUP(decoded_free)

void decoded_free(struct decoded *decoded);
/* Fails the test unless the outcome is the same in one piece, a byte at a time, and cut in two at each offset. Long
 * streams are cut at a seeded sample of offsets. */
struct decoded decode_at_every_split(enum api api, struct view stream);
/* A copy, which the caller frees, with double quotes for single ones. */
char *requote(const char *text);
/* Appends each line of `lines` as a `data:` event. */
void frame_events(struct buf *out, struct view lines);
const struct wire_format *wire_format_for(enum api api);
