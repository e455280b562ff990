/* The seccomp half of confinement: which system calls a process may make. */
#pragma once

#include "core/os/confine/confine.h"

/* Each returns zero, or a negated errno. A call that is not allowed then fails with EPERM. */
MUST_USE int calls_limit_role(enum role role);
MUST_USE int calls_limit_worker(unsigned powers);
