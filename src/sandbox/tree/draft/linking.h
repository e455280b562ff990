/* Copies entries of a draft's layer, or what is kept of them, by hard links. Nothing there is ever written in place, so
 * a copy needs no room for content. No link is followed, and failures set errno. */
#pragma once

#include "core/base/memory.h"

/* Copies a file, a link, a whiteout or a whole folder, with its marks, modes and times. Both names lie below their
 * folders. Missing folders above `to` are made, and only lead to the real ones. */
MUST_USE bool linking_copy(int from_folder, const char *from, int to_folder, const char *to);
/* Removes what is there, if anything. */
MUST_USE bool linking_remove(int folder, const char *name);
