/* What a shell offers for Tab, derived from the tables. The scripts in share/completions ask for it. */
#pragma once

#include "core/base/strings.h"

/* `words` are those after the program's name, and the last is the one being typed. Appends a line "WORD\tSUMMARY" for
 * each word that it could become. Nothing means that the shell should offer file names. */
void complete_write(struct buf *out, const struct strings *words);
