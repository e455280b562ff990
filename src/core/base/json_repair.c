#include "core/base/json_repair.h"

#include "core/base/json_escape.h"
#include "core/base/utf8.h"

void json_repair(struct buf *out, struct view text)
{
    for (size_t at; (at = view_find_byte(text, '\\')) != NOT_FOUND;) {
        uint32_t code = '\\';
        size_t length = size_max(json_escape_decode(view_from(text, at), &code), 1);
        bool bad = length > 1 && (code == 0 || code == UTF8_INVALID);
        utf8_repair(out, view_slice(text, 0, bad ? at : at + length));
        buf_append_string(out, bad ? "\\ufffd" : "");
        text = view_from(text, at + length);
    }
    utf8_repair(out, text);
}
