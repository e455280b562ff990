/* Self-confinement, for the processes that read hostile text. */
#pragma once

#include "core/proto/sandbox.h"

MUST_USE bool confine_self(enum role role, struct error *err);
