/* One file's part of a patch, in the form that `git apply` takes. */
#pragma once

#include "core/base/buf.h"

/* Git's own numbers. */
enum patch_mode { PATCH_ABSENT = 0, PATCH_FILE = 0100644, PATCH_PROGRAM = 0100755, PATCH_LINK = 0120000 };

struct patch_side {
    enum patch_mode mode;
    struct view bytes;
};

struct patch_file {
    struct view path;
    struct patch_side before;
    struct patch_side after;
    bool sha256_ids; /* the repository names its objects so */
    bool readable;   /* a binary file is only named, since nobody will apply this */
};

/* Appends raw bytes, which are not safe on a terminal. */
MUST_USE bool patch_file_write(struct buf *out, const struct patch_file *file, struct error *err);
