#include "sandbox/launch/backend.h"

#include "sandbox/launch/refusing.h"

const struct sandbox_ops *const sandbox_backend = &sandbox_refusing;
