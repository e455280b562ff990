/* The commands that start no run: `trust`, `evidence export`, `policy check` and `policy explain`. The gate loads and
 * judges as it would for a run, and answers with plain data that the client puts into words. */
#pragma once

#include "core/gate/gate.h"

/* Adds to `answer` what docs/protocol.md lists for the command in `parts->options`. */
MUST_USE bool inquiry_answer(struct message *answer, const struct gate_parts *parts, struct error *err);
