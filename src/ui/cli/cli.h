/* The command line, and the commands that need no run. */
#pragma once

#include "core/os/terminal.h"
#include "core/proto/options.h"

/* Takes main's arguments. A mistake is ERROR_USAGE. Free the lists in `options` either way. */
MUST_USE bool cli_parse(struct options *options, int count, char **arguments, struct error *err);
/* If the command needs no gate (help, version, report verify), does it, sets `*status` and returns true. */
bool cli_perform(const struct options *options, enum status *status);
/* The file that an operand or a flag names: a relative one starts at -C. The caller frees it. */
NEVER_NULL char *cli_locate(const struct options *options, const char *path);
/* Writes to standard output. Returns `status`, unless that is STATUS_DONE and the write fails. */
enum status cli_print(enum status status, struct view text);
/* The root of the workspace that the options name. The caller frees it. */
MUST_USE bool cli_find_workspace(char **root, const struct options *options, struct error *err);
