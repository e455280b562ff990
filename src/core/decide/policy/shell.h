/* Splits a shell command line into simple commands, so that the policy can check each. It understands words, quotes,
 * pipes and lists, and reports anything else as not understood. */
#pragma once

#include "core/base/strings.h"

/* Appends each simple command of `line`, its words unquoted and joined by single spaces. False if any of the line is
 * beyond the subset (substitution, redirection, assignment, expansion, a compound command); `commands` then holds a
 * best effort, good for denying and never for allowing. */
bool shell_split(struct strings *commands, struct view line);
/* Appends `word` so that a shell reads it as that one word, quoted only if need be. */
void shell_quote(struct buf *out, const char *word);
