/* The client of `run` and `exec`: events to standard output and standard error. It never approves. */
#pragma once

#include "core/os/channel.h"
#include "core/proto/options.h"
#include "core/proto/role.h"
#include "ui/headless/printer.h"

/* Runs in the ui process until the gate closes the channel. If a successful run's output could not be written, it
 * ends the process with STATUS_ERROR. `write_pin` is NULL for a command that never asks about a pin. */
void headless_run(struct channel *channel, const struct options *options, confine_function *confine,
                  pin_writer *write_pin);
