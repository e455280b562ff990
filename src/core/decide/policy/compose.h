/* Normalises the Unicode in paths. An accented letter has two spellings that look alike, and macOS and editors differ
 * on which they use. Path patterns and names both pass through here, so that a rule matches either spelling. */
#pragma once

#include "core/base/buf.h"

/* Appends `path` in Unicode's form NFC. A component that is not UTF-8 stays as it is. */
void compose_path(struct buf *out, const char *path);
