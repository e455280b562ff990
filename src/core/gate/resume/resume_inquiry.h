/* `sessions` and `sessions export`: they read what is stored, and start no run. */
#pragma once

#include "core/base/buf.h"
#include "core/gate/gate.h"

/* Appends text that is safe on a terminal. `warnings` gets the reason for each conversation that is left out. */
MUST_USE bool resume_inquiry_answer(struct buf *out, struct strings *warnings, const struct gate_parts *parts,
                                    struct error *err);
