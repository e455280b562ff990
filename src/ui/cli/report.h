/* The `report` commands, which read the audit logs and need no run. */
#pragma once

#include "core/proto/options.h"

/* `report verify [RUN|FILE]`: checks each operand's chain, or with none every run's, and prints a line for each.
 * STATUS_CHECK if a chain is broken. */
enum status cli_report_verify(const struct options *options);
