/* The `report` commands, which read the audit logs and need no run. */
#pragma once

#include "core/proto/options.h"

/* `report verify [RUN|FILE]`: checks each operand, or with none the ledger and every run, and prints a line for each.
 * STATUS_CHECK if one is broken. */
enum status cli_report_verify(const struct options *options);
enum status cli_report_prune(const struct options *options);
