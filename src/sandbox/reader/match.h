/* `holdfast-reader match PATTERN`: searches the files whose descriptors arrive on standard input, a socket. */
#pragma once

enum {
    MATCH_BATCH_FILES = 64, /* the most descriptors in one request */
    MATCH_MAX_LINES = 500,  /* a search shows this many; the worker finds one more, to tell that there are more */
};

/* Confines the process before it looks at the pattern. Returns an exit status when the gate has gone. */
int match_serve(const char *pattern);
