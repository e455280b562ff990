#include "core/base/base64.h"

#include <mbedtls/base64.h>

void base64_encode(struct buf *out, struct view bytes)
{
    size_t room = (bytes.len + 2) / 3 * 4 + 1;
    size_t length = 0;
    (void)mbedtls_base64_encode((unsigned char *)buf_reserve(out, room), room, &length,
                                (const unsigned char *)bytes.data, bytes.len);
    buf_commit(out, length);
}
