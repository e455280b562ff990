/* JSON for files that people read or edit. */
#pragma once

#include "core/base/json.h"

/* As json_write, indented by two spaces. */
void json_write_pretty(struct buf *out, const cJSON *json);
