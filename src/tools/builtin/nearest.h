/* Where a text that was not found is most likely meant to be. Linear in the size of the file. */
#pragma once

#include "core/base/buf.h"

/* Appends the numbered lines of `content` that are most like `wanted`, blanks aside. False if none is alike. */
bool nearest_show(struct buf *out, struct view content, struct view wanted);
