/* Reads a file of lines, such as an audit log or a journal, in flat memory. */
#pragma once

#include "core/base/buf.h"

/* A zeroed one is closed. */
struct line_reader {
    char *path;
    int fd;
    size_t cap;
    struct buf bytes;
    size_t consumed;
};

enum line_state {
    LINE_FAILED, /* ERROR_LIMIT if the line is longer than the cap */
    LINE_END,
    LINE_WHOLE,
    LINE_TORN, /* the file ends without a newline */
};

#define AUTO_LINE_READER CLEANUP(line_reader_close)

/* Regular files only. `cap` limits one line. A missing file is ERROR_NOT_FOUND. */
MUST_USE bool line_reader_open(struct line_reader *reader, const char *path, size_t cap, struct error *err);
void line_reader_close(struct line_reader *reader);
/* Lends the next line, without its newline, until the next call. */
MUST_USE enum line_state line_reader_next(struct line_reader *reader, struct view *line, struct error *err);
