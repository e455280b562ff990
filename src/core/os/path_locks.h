/* The locks of locks.h, on what is not open yet. */
#pragma once

#include "core/os/locks.h"

/* Opens the folder as `*lock`, and waits as lock_file does. */
MUST_USE bool lock_folder(int *lock, const char *path, enum lock_kind kind, struct error *err);
/* Whether some process has the sole lock on it. */
bool lock_is_held(const char *path);
