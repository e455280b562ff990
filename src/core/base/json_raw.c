#include "core/base/json_raw.h"

struct view json_raw_member(struct view object, const char *name)
{
    struct json_cursor cursor = json_cursor_of(object);
    struct view key;
    struct view value;
    while (json_cursor_next(&cursor, &key, &value))
        if (json_raw_is(key, name))
            return value;
    return VIEW("");
}

bool json_raw_is(struct view value, const char *text)
{
    if (view_find_byte(value, '\\') == NOT_FOUND)
        return view_starts(value, "\"") && view_is(view_slice(value, 1, value.len - 1), text);
    AUTO_BUF struct buf decoded = {0};
    return json_unquote(&decoded, value) && view_is(buf_view(&decoded), text);
}

size_t json_line_of(struct view whole, struct view part)
{
    return view_count_byte(view_slice(whole, 0, (size_t)(part.data - whole.data)), '\n') + 1;
}
