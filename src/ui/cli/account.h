/* `holdfast report`: one run's account, from its audit log alone. */
#pragma once

#include "core/proto/options.h"

/* Prints it even if the log does not verify, and then says so and returns STATUS_CHECK. */
enum status cli_report(const struct options *options);
