/* Finds the files that were modified after a given time. The contract is in core/proto/workspace.h. */
#pragma once

#include "sandbox/tree/workspace/roots.h"

bool workspace_list_newer(struct workspace *workspace, struct changes *files, int64_t since_ns);
