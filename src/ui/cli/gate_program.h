/* Starts holdfast-gate, which has all of the authority. This program only asks it and shows what it says. */
#pragma once

#include "core/os/child.h"
#include "core/proto/options.h"
#include "ui/cli/fork.h"

/* Forks the client, and turns this process into the gate, so that signals reach the gate and its exit status is the
 * command's. It returns only if that fails. */
MUST_USE bool gate_program_become(const struct options *options, child_main *client, const void *context,
                                  struct error *err);
/* For a command that starts no run: has the gate answer once. */
MUST_USE bool gate_program_ask(struct message *answer, const struct options *options, struct error *err);
