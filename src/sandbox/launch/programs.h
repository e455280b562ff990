/* The programs that a sandbox is made with. None is run from a place that a sandbox can write. */
#pragma once

#include "core/proto/sandbox.h"

/* Whether it is a regular file that this user may execute. */
bool programs_can_run(const char *path);
/* The first `name` on PATH outside such places, or NULL. The caller frees it. */
char *programs_find(const struct sandbox_setup *setup, const char *name);
/* The folder to start every helper from. If Holdfast was built inside this workspace, it holds private copies, so call
 * this before any command has run. The caller frees `*folder`, whatever the outcome. */
MUST_USE bool programs_shelter_helpers(char **folder, const struct sandbox_setup *setup, struct error *err);
/* holdfast-sandbox. The caller frees `*path`. */
MUST_USE bool programs_find_helper(char **path, const struct sandbox_setup *setup, struct error *err);
/* bash where there is one, since models write for it. */
const char *programs_shell(void);
