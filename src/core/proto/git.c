#include "core/proto/git.h"

void field_add(struct buf *fields, struct view value)
{
    buf_format(fields, "%zu:", value.len);
    buf_append(fields, value);
}

bool field_next(struct view *fields, struct view *value)
{
    struct view digits;
    uint64_t length;
    *value = VIEW("");
    if (!view_split(fields, ':', &digits) || !view_to_number(digits, &length) || length > fields->len)
        return false;
    *value = view_slice(*fields, 0, (size_t)length);
    *fields = view_from(*fields, (size_t)length);
    return true;
}
