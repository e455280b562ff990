/* For the tests of styled lines. */
#pragma once

#include "support/check.h"
#include "ui/text/line.h"

#define assert_rows(lines, expected)                                                                                   \
    do {                                                                                                               \
        AUTO_BUF struct buf rows_ = {0};                                                                               \
        lines_write(&rows_, lines);                                                                                    \
        assert_string_equal(buf_string(&rows_), expected);                                                             \
    } while (0)

/* A group or test setup: the locale in which the screen is usually drawn, and the one that has only ASCII. */
int use_unicode(void **state);
int use_ascii(void **state);
/* Appends `count` seeded pieces: Markdown, terminal sequences, wide and hidden characters, and bad bytes. */
void awkward_text(struct buf *out, uint64_t *seed, size_t count);
/* The line holds nothing that could act on a terminal, its spans cover it, and it is no wider than `width`. */
void assert_sound(const struct line *line, size_t width);
void assert_same_line(const struct line *left, const struct line *right);
/* The style of the first place where `part` stands. */
struct style style_at(const struct line *line, const char *part);
