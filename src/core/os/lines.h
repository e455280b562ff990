/* Appends whole lines to a file, such as an audit log or a journal. core/os/line_reader.h reads one. */
#pragma once

#include "core/base/buf.h"
#include "core/os/line_reader.h"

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
