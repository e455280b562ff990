/* The one .pth file that is not guarded. Before Python 3.12, `python -m venv` installs setuptools' own, so every new
 * virtual environment would ask. Nothing on the machine uses an environment that does not exist yet, and whoever makes
 * one also makes its `python`, so there the file adds no power. */
#pragma once

#include "core/proto/change.h"

/* Sets `stock` on each change that adds that file, byte for byte, to an environment whose folder `changes` creates. */
void venv_mark_stock(struct changes *changes);
/* Whether the change is so marked, or removes that same file. */
bool venv_is_stock(const struct change *change);
