#include "core/proto/fields.h"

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

void field_add_tagged(struct buf *fields, char tag, struct view value)
{
    buf_format(fields, "%zu:%c", value.len + 1, tag);
    buf_append(fields, value);
}

bool field_next_tagged(struct view *fields, char *tag, struct view *value)
{
    if (!field_next(fields, value) || !value->len)
        return false;
    *tag = value->data[0];
    *value = view_from(*value, 1);
    return true;
}

char *field_take(struct view *fields)
{
    struct view value;
    (void)field_next(fields, &value);
    return view_copy(value);
}
