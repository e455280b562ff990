/* The one .pth file that is not guarded. Before Python 3.12, `python -m venv` installs setuptools' own, so every new
 * virtual environment would ask. Nothing on the machine uses an environment that does not exist yet, and whoever makes
 * one also makes its `python`, so there the file adds no power. */
#pragma once

#include "core/proto/change.h"

/* Whether this side of the change is that file, byte for byte. */
bool venv_holds_stock(const struct change *change, const struct node *node);
/* Whether the change adds it to a new environment, which `stock` says, or removes it. */
bool venv_is_stock(const struct change *change);
