/* An owned, growing byte string. A zeroed buf is valid and empty, and the bytes are always followed by a NUL. */
#pragma once

#include "core/base/error.h"
#include "core/base/view.h"

struct buf {
    char *data;
    size_t len;
    size_t capacity;
};

#define AUTO_BUF CLEANUP(buf_free)

void buf_free(struct buf *buf);
/* Frees after overwriting, for secrets. Reserve the full size first, so that growth leaves no copy behind. */
void buf_wipe(struct buf *buf);

/* `text` must not point into `buf`. */
void buf_append(struct buf *buf, struct view text);
void buf_append_string(struct buf *buf, const char *text);
void buf_append_byte(struct buf *buf, char byte);
PRINTF_LIKE(2, 3) void buf_format(struct buf *buf, const char *format, ...);
/* For anything fed from outside. `what` names the data in the error. */
MUST_USE bool buf_append_capped(struct buf *buf, struct view text, size_t cap, const char *what, struct error *err);

/* Room for `count` more bytes. Write there, then say how many with buf_commit. */
NEVER_NULL char *buf_reserve(struct buf *buf, size_t count);
void buf_commit(struct buf *buf, size_t count);
void buf_truncate(struct buf *buf, size_t len);
/* Drops bytes from the front. */
void buf_consume(struct buf *buf, size_t count);

/* Both lend until the next change. */
struct view buf_view(const struct buf *buf);
NEVER_NULL const char *buf_string(const struct buf *buf);
/* Hands the bytes to the caller and leaves `buf` empty. */
NEVER_NULL char *buf_take(struct buf *buf);
