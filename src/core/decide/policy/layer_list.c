#include "core/decide/policy/layer_list.h"

#include "core/proto/fields.h"

void policy_write_layers(struct buf *fields, const struct policy *policy)
{
    struct layer_source source;
    for (size_t i = 0; policy_layer_source(policy, i, &source); i++) {
        field_add(fields, view_of(source.name));
        field_add(fields, view_of(source.path));
        field_add(fields, view_of(source.base));
        field_add(fields, source.bytes);
    }
}

bool policy_read_layers(struct policy *policy, struct view fields, struct error *err)
{
    while (fields.len) {
        AUTO_FREE char *name = field_take(&fields);
        AUTO_FREE char *path = field_take(&fields);
        AUTO_FREE char *base = field_take(&fields);
        struct view bytes;
        if (!field_next(&fields, &bytes))
            return error_set(err, ERROR_FAILED, "a policy arrived cut short");
        if (!policy_add_layer(policy, &(struct layer_source){name, path, base, bytes}, err))
            return false;
    }
    return true;
}
