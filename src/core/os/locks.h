/* Advisory locks between the Holdfast processes that share a state folder. Closing the descriptor releases one. */
#pragma once

#include "core/base/error.h"

enum lock_kind { LOCK_KIND_SHARED, LOCK_KIND_SOLE };

/* Waits, and gives up after ten seconds: the holder may have been suspended. `what` names the file in errors. */
MUST_USE bool lock_file(int fd, enum lock_kind kind, const char *what, struct error *err);
