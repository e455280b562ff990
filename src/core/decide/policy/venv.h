/* Recognises the one .pth file that is not guarded. Python executes lines in .pth files, so changing one normally needs
 * approval. But before Python 3.12, `python -m venv` installs one from setuptools, so creating any virtual environment
 * would ask. In a new environment that file is harmless: nothing uses the environment yet, and whoever creates it also
 * creates its `python`. */
#pragma once

#include "core/proto/change.h"

/* Whether this side of the change is that file, byte for byte. */
bool venv_holds_stock(const struct change *change, const struct node *node);
/* Whether the change adds it to a new environment, which `stock` says, or removes it. */
bool venv_is_stock(const struct change *change);
