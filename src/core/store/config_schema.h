/* The keys of config.json and what each may hold. */
#pragma once

#include "core/base/error.h"
#include "core/base/view.h"

enum { CONFIG_FORMAT = 1 };

/* `text` is UTF-8. An error starts with "line N". */
MUST_USE bool config_validate(struct view text, struct error *err);
