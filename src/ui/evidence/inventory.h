/* What is running: the hashes of Holdfast's programs, and the libraries that they were built against. */
#pragma once

#include "core/base/json.h"
#include "core/store/folders.h"

/* Sets `version`, `sha256`, `helpers` ({name, sha256}) and `libraries` ({name, version}). */
MUST_USE bool inventory_describe(cJSON *program, const struct folders *folders, struct error *err);
