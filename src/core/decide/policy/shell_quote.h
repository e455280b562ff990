/* Writes words for a shell: the reverse of shell.h. */
#pragma once

#include "core/base/buf.h"

/* Appends `word` so that a shell reads it as that one word, quoted only if need be. */
void shell_quote(struct buf *out, const char *word);
