/* Creates the folders that must exist in the workspace before a sandbox is built on it. */
#pragma once

#include "core/decide/policy/paths.h"

/* These are the missing folders of Holdfast's own that a program which writes directly could otherwise create. */
MUST_USE bool reserve_folders(const struct path_rules *rules, struct error *err);
