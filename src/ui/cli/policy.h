/* `holdfast policy check` and `holdfast policy explain`. */
#pragma once

#include "core/proto/options.h"

enum status cli_policy_check(const struct options *options);
enum status cli_policy_explain(const struct options *options);
