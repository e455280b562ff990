/* Makes menus of the lists with which the gate answers /jobs, /mcp, /rewind, /grants, /models and /resume. */
#pragma once

#include "core/base/json.h"

/* A new menu, or NULL if `message` is no such list. `preferences` has the `config` file's path and its `saved_hosts`.
 */
cJSON *lists_make_menu(const cJSON *message, const cJSON *preferences);
