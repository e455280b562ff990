#include "core/base/base64_decode.h"

#include "core/base/base64.h"

#include <mbedtls/base64.h>

/* mbedTLS passes over blanks and stray bits, so the text must also be what its bytes encode to. It may be a key. */
bool base64_decode(struct buf *out, struct view text)
{
    CLEANUP(buf_wipe) struct buf standard = {0};
    CLEANUP(buf_wipe) struct buf again = {0};
    buf_reserve(&standard, text.len + 3);
    buf_append(&standard, text);
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] == '-' || text.data[i] == '_')
            standard.data[i] = text.data[i] == '-' ? '+' : '/';
    while (standard.len % 4)
        buf_append_byte(&standard, '=');
    size_t room = standard.len / 4 * 3;
    size_t length = 0;
    char *bytes = buf_reserve(out, room);
    bool decoded = mbedtls_base64_decode((unsigned char *)bytes, room, &length, (const unsigned char *)standard.data,
                                         standard.len) == 0;
    length = decoded ? length : 0;
    buf_commit(out, length);
    base64_encode(&again, (struct view){bytes, length});
    return decoded && view_equal(buf_view(&again), buf_view(&standard));
}
