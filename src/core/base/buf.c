#include "core/base/buf.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}

void buf_wipe(struct buf *buf)
{
    memory_wipe(buf->data, buf->capacity);
    buf_free(buf);
}

char *buf_reserve(struct buf *buf, size_t count)
{
    if (count > SIZE_MAX / 4 - buf->len)
        abort();
    size_t needed = buf->len + count + 1;
    if (needed > buf->capacity || !buf->data) {
        buf->capacity = size_max(needed, size_max(buf->capacity * 2, 32));
        buf->data = memory_resize(buf->data, buf->capacity, 1);
        buf->data[buf->len] = '\0';
    }
    return buf->data + buf->len;
}

void buf_commit(struct buf *buf, size_t count)
{
    if (count >= buf->capacity - buf->len)
        abort();
    buf->len += count;
    buf->data[buf->len] = '\0';
}

void buf_append(struct buf *buf, struct view text)
{
    if (text.len == 0)
        return;
    memcpy(buf_reserve(buf, text.len), text.data, text.len);
    buf_commit(buf, text.len);
}

void buf_append_string(struct buf *buf, const char *text)
{
    buf_append(buf, view_of(text));
}

void buf_append_byte(struct buf *buf, char byte)
{
    *buf_reserve(buf, 1) = byte;
    buf_commit(buf, 1);
}

void buf_format(struct buf *buf, const char *format, ...)
{
    AUTO_FREE char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    buf_append(buf, (struct view){text, (size_t)length});
}

bool buf_append_capped(struct buf *buf, struct view text, size_t cap, const char *what, struct error *err)
{
    if (text.len > cap || buf->len > cap - text.len)
        return error_set(err, ERROR_LIMIT, "%s is larger than the limit of %zu bytes", what, cap);
    buf_append(buf, text);
    return true;
}

void buf_truncate(struct buf *buf, size_t len)
{
    if (len >= buf->len)
        return;
    buf->len = len;
    buf->data[len] = '\0';
}

void buf_consume(struct buf *buf, size_t count)
{
    count = size_min(count, buf->len);
    if (count == 0)
        return;
    memmove(buf->data, buf->data + count, buf->len - count);
    buf_truncate(buf, buf->len - count);
}

struct view buf_view(const struct buf *buf)
{
    return (struct view){buf_string(buf), buf->len};
}

const char *buf_string(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
    char *data = buf->data ? buf->data : memory_new(1, 1);
    *buf = (struct buf){0};
    return data;
}
