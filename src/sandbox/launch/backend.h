/* This platform's sandbox. */
#pragma once

#include "core/proto/sandbox.h"

extern const struct sandbox_ops *const sandbox_backend;
