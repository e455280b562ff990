/* `sessions` and `sessions export`, which read what is stored and start no run. */
#pragma once

#include "core/base/error.h"
#include "core/proto/options.h"

/* `files` finds the workspace whose conversations are listed. */
enum status cli_sessions(const struct options *options);
