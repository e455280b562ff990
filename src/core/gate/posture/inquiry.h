/* `policy check` and `policy explain`: the gate's own loading and judging, with no run, no log and no effect. */
#pragma once

#include "core/base/buf.h"
#include "core/gate/gate.h"

/* Answers the command in `parts->options`, using `parts->workspace` alone. Appends lines that are safe on a terminal.
 * For `policy check`, an invalid policy is ERROR_CHECK. */
MUST_USE bool inquiry_answer(struct buf *out, const struct gate_parts *parts, struct error *err);
