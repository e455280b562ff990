/* Finds the lines of a file that match a PCRE2 pattern, with limits on work and memory. */
#pragma once

#include "core/base/buf.h"

/* It lasts as long as the process. */
struct scanner;

/* The scanner reports at most `max_lines` in all. A malformed pattern is ERROR_INVALID. */
struct scanner *scanner_new(const char *pattern, size_t max_lines, struct error *err);
/* Appends "LABEL:LINE:TEXT\n" for each line that matches, with a long line cut to the part around the match. It stops
 * at binary data. False if the file could not be read, or the pattern ran into a limit there. */
MUST_USE bool scanner_search(struct scanner *scanner, struct buf *out, int fd, size_t label);
