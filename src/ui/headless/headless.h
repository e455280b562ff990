/* The client of every command without a screen: events to standard output and standard error. It approves only what
 * the person has said yes to, on the terminal or with --yes. */
#pragma once

#include "core/os/channel.h"
#include "core/proto/options.h"
#include "core/proto/role.h"
#include "ui/headless/printer.h"

/* What only holdfast-screen can show, because it needs a diff. */
struct display {
    pin_writer *write_pin;
    /* Gets each message before the printer does. A failure counts as output that could not be written. */
    bool (*hear)(void *context, struct printer *printer, const struct message *message, struct error *err);
    void *context;
};

/* Runs in the ui process until the gate closes the channel. If a successful run's output could not be written, it
 * ends the process with STATUS_ERROR. `display` is NULL for a command that shows no diff. */
void headless_run(struct channel *channel, const struct options *options, confine_function *confine,
                  const struct display *display);
