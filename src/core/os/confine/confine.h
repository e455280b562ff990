/* Self-confinement, for the processes that read hostile text. */
#pragma once

#include "core/proto/sandbox.h"

/* Leaves the process its memory, its clocks and the descriptors that it already holds, so load what is needed and
 * close the rest first. Any other system call fails with EPERM. A platform with no mechanism gives ERROR_NO_SANDBOX.
 * LeakSanitizer cannot run in a confined process: under it, leave by _exit. */
MUST_USE bool confine_self(enum role role, struct error *err);
