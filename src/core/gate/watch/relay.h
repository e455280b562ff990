/* `holdfast watch`: feeds a run's journal to a confined ui, and passes to the run only a probe or an answer. */
#pragma once

#include "core/gate/gate.h"

/* Runs until the ui has ended, and takes over its socket. */
struct gate_outcome relay_run(const struct gate_parts *parts);
