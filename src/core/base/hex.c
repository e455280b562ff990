#include "core/base/hex.h"

void hex_encode(struct buf *out, struct view bytes)
{
    for (size_t i = 0; i < bytes.len; i++) {
        buf_append_byte(out, "0123456789abcdef"[(unsigned char)bytes.data[i] >> 4]);
        buf_append_byte(out, "0123456789abcdef"[bytes.data[i] & 0xf]);
    }
}

int hex_digit(char digit)
{
    digit = ascii_lower(digit);
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}
