/* Splits a shell command line into simple commands, so that the policy can check each. It understands words, quotes,
 * pipes and lists, and reports anything else as not understood. */
#pragma once

#include "core/base/strings.h"

#define SHELL_NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* Appends each simple command of `line`, its words unquoted and joined by single spaces. False if any of the line is
 * beyond the subset (substitution, redirection, assignment, expansion, a compound command); `commands` then holds a
 * best effort, good for denying and never for allowing. */
bool shell_split(struct strings *commands, struct view line);
/* Whether `word` would stand before a command's name and be no part of it. */
bool shell_is_prefix(const char *word);
