/* Workspace access by descriptor. */
#pragma once

#include "core/proto/workspace.h"

extern const struct workspace_ops workspace_files;
