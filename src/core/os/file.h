/* Holdfast's own files. The workspace's never come through here: the tree worker opens those. */
#pragma once

#include "core/base/strings.h"
#include "core/os/descriptor.h"

#include <sys/types.h>

/* `what` names the file in errors. */
MUST_USE bool fd_read_all(struct buf *out, int fd, size_t cap, const char *what, struct error *err);
/* Appends a folder's entries, without "." and "..", sorted. */
MUST_USE bool fd_list(struct strings *names, int folder, const char *what, struct error *err);

/* Regular files only, so a FIFO cannot hang it. A missing file is ERROR_NOT_FOUND. */
MUST_USE bool file_read(struct buf *out, const char *path, size_t cap, struct error *err);
/* Synced, then renamed into place: a failure leaves the old content. */
MUST_USE bool file_replace(const char *path, struct view content, mode_t mode, struct error *err);
/* As fd_list. */
MUST_USE bool folder_list(struct strings *names, const char *path, struct error *err);
/* Creates the missing folders of `path` with mode 0700. */
MUST_USE bool folder_create(const char *path, struct error *err);
/* Removes `name` below `parent` with all that it holds, whatever its modes and depth, following no link. A missing
 * name is no error. */
MUST_USE bool tree_remove(int parent, const char *name, struct error *err);

/* The running program's absolute path, or NULL. The caller frees it. */
char *program_path(void);
