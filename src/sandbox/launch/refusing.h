/* The backend for a system on which Holdfast cannot confine a command: it runs nothing, and says why. */
#pragma once

#include "sandbox/launch/backend.h"

extern const struct sandbox_ops sandbox_refusing;
