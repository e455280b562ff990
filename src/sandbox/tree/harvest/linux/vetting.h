/* Checks the names in a folder of output that moves into a draft whole. No file is opened, or even looked at. */
#pragma once

#include "core/decide/policy/paths.h"

/* `folder` is the open folder that `change` brings. Appends a change for the first name in it that may not be written,
 * which the gate then refuses. Too many or too deep names are an error. */
MUST_USE bool vetting_check(struct changes *forbidden, int folder, const struct change *change,
                            const struct path_rules *rules, struct error *err);
