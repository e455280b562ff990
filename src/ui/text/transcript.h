/* A command's output as styled lines. It keeps text colours and emphasis, and a carriage return starts its line again,
 * as progress meters expect. Any other control is made visible, so output cannot move the cursor or erase an earlier
 * line. The result does not depend on how the bytes were split. */
#pragma once

#include "ui/text/line.h"

enum { TRANSCRIPT_MAX_LINES = 2000, TRANSCRIPT_MAX_LINE_BYTES = 4096 };

/* Zero it to begin. Read it through the functions, but for `dropped`. */
struct transcript {
    size_t dropped; /* how many of the oldest lines were let go, to stay within TRANSCRIPT_MAX_LINES */
    struct lines finished;
    struct line current; /* the unfinished line, as last drawn */
    struct buf raw;      /* its bytes */
    struct style style;  /* at its start */
    struct line earlier; /* what it held before a carriage return; shown until there is new text */
};

#define AUTO_TRANSCRIPT CLEANUP(transcript_free)

void transcript_free(struct transcript *transcript);
/* A line longer than TRANSCRIPT_MAX_LINE_BYTES continues on the next. */
void transcript_add(struct transcript *transcript, struct view bytes);
/* About how much memory it takes. */
size_t transcript_bytes(const struct transcript *transcript);
/* The lines kept, with an unfinished last one. They are not wrapped, and are lent until the next change. */
size_t transcript_count(const struct transcript *transcript);
const struct line *transcript_line(const struct transcript *transcript, size_t index);
