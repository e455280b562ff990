/* The prompts sent in one workspace, oldest first, in a private file. */
#pragma once

#include "core/base/strings.h"

/* The caller frees it. */
NEVER_NULL char *prompt_history_path(const char *state_folder, const char *workspace);
/* No file is an empty history. */
MUST_USE bool prompt_history_load(struct strings *prompts, const char *path, struct error *err);
/* Reads the file afresh, so what another run has added stays. One that cannot be read is left as it is. */
MUST_USE bool prompt_history_add(const char *path, struct view prompt, struct error *err);
