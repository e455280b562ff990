/* `holdfast policy init`: starter policies. */
#pragma once

#include "core/proto/options.h"

/* Writes holdfast.policy.json in the starting folder, unless anything of that name is there. */
enum status cli_policy_init(const struct options *options);
