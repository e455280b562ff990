/* Finds the Python virtual environments that a command creates. core/decide/policy/venv.h says why that matters. */
#pragma once

#include "core/proto/change.h"

/* Sets `stock` on each change that adds setuptools' own .pth file to an environment whose folder `changes` creates. */
void environments_mark_stock(struct changes *changes);
