#include "core/base/excerpt.h"

#include "core/base/utf8.h"

#include <inttypes.h>

void excerpt_free(struct excerpt *excerpt)
{
    excerpt->total = 0;
    buf_free(&excerpt->head);
    buf_free(&excerpt->tail);
}

void excerpt_add(struct excerpt *excerpt, struct view bytes)
{
    size_t room = excerpt->cap / 2 - excerpt->head.len;
    excerpt->total += bytes.len;
    buf_append(&excerpt->head, view_slice(bytes, 0, room));
    bytes = view_from(bytes, room);
    buf_append(&excerpt->tail, view_from(bytes, bytes.len - size_min(bytes.len, excerpt->cap)));
    if (excerpt->tail.len > excerpt->cap * 2)
        buf_consume(&excerpt->tail, excerpt->tail.len - excerpt->cap);
}

void excerpt_write(struct buf *out, const struct excerpt *excerpt)
{
    struct view head = buf_view(&excerpt->head);
    struct view tail = buf_view(&excerpt->tail);
    if (excerpt->total <= excerpt->cap) {
        buf_append(out, head);
        buf_append(out, tail);
        return;
    }
    head.len = utf8_complete(head);
    tail = view_from(tail, utf8_floor(tail, tail.len - excerpt->cap / 2));
    buf_append(out, head);
    buf_format(out, "\n[... %" PRIu64 " bytes omitted ...]\n", excerpt->total - head.len - tail.len);
    buf_append(out, tail);
}
