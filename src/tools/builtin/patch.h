/* Patches as models write them: unified diffs, git's extensions, and the `*** Begin Patch` form. Pure functions. */
#pragma once

#include "core/base/buf.h"

struct patch_line {
    char sign;        /* ' ', '-' or '+'; or '@' for a line of the file that the hunk comes after */
    struct view text; /* lent by the patch's text, without its end */
};

struct hunk {
    struct patch_line *lines;
    size_t count;
    uint64_t start; /* the line that its header names, or 0. It only chooses between equal matches */
    bool at_end;
    bool old_unended; /* "\ No newline at end of file" */
    bool new_unended;
};

enum patch_verb { PATCH_UPDATE, PATCH_ADD, PATCH_DELETE };
enum patch_mode { PATCH_MODE_KEPT, PATCH_MODE_PLAIN, PATCH_MODE_EXECUTABLE };

struct file_patch {
    enum patch_verb verb;
    enum patch_mode mode;
    char *path;
    char *destination; /* NULL unless the file moves */
    struct hunk *hunks;
    size_t count;
};

struct patch {
    struct file_patch *files;
    size_t count;
};

#define AUTO_PATCH CLEANUP(patch_free)

void patch_free(struct patch *patch);
/* `patch` borrows from `text`, and must be freed after a failure too. */
MUST_USE bool patch_parse(struct patch *patch, struct view text, struct error *err);
/* Appends `content` with the hunks applied. Lines that stay keep their bytes, and new ones take a neighbour's end.
 * After a failure, `advice` may have gained lines of the file that explain it. */
MUST_USE bool patch_apply(struct buf *out, struct buf *advice, const struct file_patch *file, struct view content,
                          struct error *err);
