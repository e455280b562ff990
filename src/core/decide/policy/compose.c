#include "core/decide/policy/compose.h"

#include <string.h>
#include <utf8proc.h>

static bool is_ascii(struct view text)
{
    for (size_t i = 0; i < text.len; i++)
        if ((unsigned char)text.data[i] >= 0x80)
            return false;
    return true;
}

void compose_path(struct buf *out, const char *path)
{
    while (*path) {
        struct view part = {path, strcspn(path, "/")};
        part.len += path[part.len] == '/';
        AUTO_FREE utf8proc_uint8_t *composed = NULL;
        if (!is_ascii(part))
            utf8proc_map((const utf8proc_uint8_t *)part.data, (utf8proc_ssize_t)part.len, &composed,
                         UTF8PROC_STABLE | UTF8PROC_COMPOSE);
        buf_append(out, composed ? view_of((const char *)composed) : part);
        path += part.len;
    }
}
