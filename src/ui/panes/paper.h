/* Text that only grows, for --plain: whole rows, and the story as far as it has come. Holdfast's own words start at the
 * margin and all other text is indented, so neither can pass for the other. Set `width`, and zero the rest. */
#pragma once

#include "ui/view/story.h"

enum { PAPER_INDENT = 2 };

/* What the unfinished last line holds. */
enum open_line { OPEN_NONE, OPEN_WORDS, OPEN_INPUT };

struct followed_command {
    size_t entry; /* its lasting number */
    size_t lines; /* of its output, printed so far */
};

struct paper {
    struct buf out; /* the caller writes and empties it */
    size_t width;
    enum open_line open;
    size_t column;

    char *typed;  /* the last line sent, which need not be told again */
    size_t entry; /* the lasting number of the entry to go on with */
    size_t told;  /* bytes of its text */
    struct followed_command *commands;
    size_t command_count;
};

void paper_free(struct paper *paper);
void paper_end_line(struct paper *paper);
/* Continues the open line. */
void paper_put(struct paper *paper, const struct line *line);
void paper_rows(struct paper *paper, const struct lines *rows);
/* The same for rows of outside text, which are PAPER_INDENT narrower. */
void paper_indented_rows(struct paper *paper, const struct lines *rows);
/* One line of any bytes, wrapped. */
PRINTF_LIKE(2, 3) void paper_say(struct paper *paper, const char *format, ...);

/* Prints what is new. While `growing`, the last word may be unfinished. `hushed` holds back what is still streaming. */
void paper_tell(struct paper *paper, const struct story *story, bool growing, bool hushed);
