/* Files of lines, as the audit log and the journal are: appended to whole lines at a time, read in flat memory. */
#pragma once

#include "core/base/buf.h"

#include <sys/types.h>

/* A zeroed one is closed. */
struct line_file {
    char *path;
    int fd;
    off_t size; /* of the whole lines */
    bool torn;  /* part of a line follows them */
};

/* With mode 0600. It is an error if the file exists. */
MUST_USE bool line_file_create(struct line_file *file, const char *path, struct error *err);
void line_file_close(struct line_file *file);
/* `line` ends with its newline. A failure takes back what it wrote, and a later line may succeed. */
MUST_USE bool line_file_append(struct line_file *file, struct view line, struct error *err);
/* Fails if another program removed the file or changed its length, so that further lines would be lost or misplaced. */
MUST_USE bool line_file_check(const struct line_file *file, struct error *err);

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
