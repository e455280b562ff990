/* The text of --help, derived from the tables. */
#pragma once

#include "ui/cli/table.h"

/* For the full-screen UI, that is the overview of all commands. */
void help_write(struct buf *out, const struct command_descriptor *command);
