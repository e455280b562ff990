/* The command line, and the commands that need no run. */
#pragma once

#include "core/proto/options.h"

/* Takes main's arguments. A mistake is ERROR_USAGE. Free the lists in `options` either way. */
MUST_USE bool cli_parse(struct options *options, int count, char **arguments, struct error *err);
/* If the command needs no gate (help, version, report verify), does it, sets `*status` and returns true. */
bool cli_perform(const struct options *options, enum status *status);
/* Prints "holdfast: message", escaped, on standard error, and returns the error's exit status. */
enum status cli_complain(const struct error *err);
