/* The programs that a sandbox is made with. None is run from a place that a sandbox can write. */
#pragma once

#include "sandbox/plan/setup.h"

/* Whether it is a regular file that this user may execute. */
bool programs_can_run(const char *path);
/* The first `name` on PATH outside such places, or NULL. The caller frees it. */
char *programs_find(const struct sandbox_setup *setup, const char *name);
/* holdfast-sandbox. The caller frees `*path`. */
MUST_USE bool programs_find_helper(char **path, const struct sandbox_setup *setup, struct error *err);
/* bash where there is one, since models write for it. */
const char *programs_shell(void);
