/* What the file tools share: their requests to the gate, and the record of what the model has seen. */
#pragma once

#include "core/base/digest.h"
#include "tools/agent/tool.h"

/* A value of the `seen` map. */
struct sighting {
    struct digest digest; /* of the file when it was last shown or changed */
    uint64_t lines;       /* so many lines from the top have been shown uncut */
    bool whole;
};

struct file {
    struct message reply;
    const char *name;     /* resolved; lent by `reply` */
    struct view bytes;    /* lent by `reply` */
    struct digest digest; /* none if the file is too large to be read whole */
};

#define AUTO_FILE CLEANUP(file_free)

void file_free(struct file *file);
MUST_USE bool file_fetch(struct file *file, const struct tool_context *context, const char *path, int64_t from_line,
                         struct error *err);
/* Refuses a file that is too large to change, or that has changed since the model saw it. */
MUST_USE bool file_is_current(const struct file *file, const struct tool_context *context, struct error *err);
/* Appends the bytes that replace all of `file` with `content`. Refuses unless the model has read all of it, as it is.
 */
MUST_USE bool file_overwrite(struct buf *bytes, const struct file *file, const struct tool_context *context,
                             struct view content, struct error *err);
/* Writes `*content`, or removes the file if that is NULL. `expect` is as in docs/protocol.md. `name` receives the
 * resolved path, and `saved` the digest of what was written. */
MUST_USE bool file_change(struct buf *name, struct digest *saved, const struct tool_context *context, const char *path,
                          const char *expect, const struct view *content, struct error *err);
/* Sends a `list` or `search` request with the call's path, glob and pattern. `nothing` is said of an empty result. */
MUST_USE bool files_walk(struct buf *out, const struct tool_context *context, const char *type, const cJSON *arguments,
                         const char *nothing, struct error *err);

/* NULL if the model has not seen the file. */
const struct sighting *seen_find(const struct tool_context *context, const char *name);
/* The same for a path that the gate has not resolved. An absolute or roundabout one is taken to be the longest seen
 * name that ends it; a wrong guess only asks for a read. */
const struct sighting *seen_guess(const struct tool_context *context, const char *path);
/* A NULL `sighting` forgets the file. */
void seen_set(const struct tool_context *context, const char *name, const struct sighting *sighting);
