/* Finds out whether a file system can hold the layers of an overlay. Each platform has its own file. */
#pragma once

#include "core/base/error.h"

struct layer_support {
    bool certain;   /* it is of a kind that always can, so it need not be tried */
    bool in_memory; /* its files go with a reboot */
    bool runs_programs;
};

/* What the kind of the file system at `path` tells, at the cost of one system call. */
struct layer_support layer_support_of(const char *path);
/* Does in `folder` what an overlay and a draft do there, and removes the traces. Lack of space is ERROR_LIMIT. */
MUST_USE bool layer_support_try(const char *folder, struct error *err);
