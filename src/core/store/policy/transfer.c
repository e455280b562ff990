#include "core/decide/policy/compiled.h"
#include "core/proto/fields.h"
#include "core/store/policy/parse.h"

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

void globs_write_compiled(struct buf *fields, const struct globs *globs)
{
    for (size_t i = 0; i < globs->count; i++) {
        const struct glob *glob = &globs->items[i];
        const char flags[] = {glob->anchored ? '^' : ' ', glob->negated ? '!' : ' ', glob->folders_only ? '/' : ' '};
        AUTO_BUF struct buf each = {0};
        field_add(&each, (struct view){flags, sizeof flags});
        field_add(&each, view_of(glob->written));
        for (size_t part = 0; part < glob->parts.count; part++)
            field_add(&each, view_of(glob->parts.items[part]));
        field_add(fields, buf_view(&each));
    }
}

static void transfer_write_member(struct buf *out, const void *member, enum member_form form)
{
    const struct strings *strings = member;
    const struct expressions *expressions = member;
    const struct host_patterns *hosts = member;
    switch (form) {
    case MEMBER_TEXT:
        buf_append_string(out, *(char *const *)member);
        break;
    case MEMBER_STRINGS:
        for (size_t i = 0; i < strings->count; i++)
            field_add(out, view_of(strings->items[i]));
        break;
    case MEMBER_EXPRESSIONS:
        for (size_t i = 0; i < expressions->count; i++)
            field_add(out, view_of(expressions->items[i].written));
        break;
    case MEMBER_GLOBS:
        globs_write_compiled(out, member);
        break;
    case MEMBER_HOSTS:
        for (size_t i = 0; i < hosts->count; i++)
            field_add(out, view_of(hosts->items[i].text));
        break;
    }
}

void policy_write_compiled(struct buf *fields, const struct policy *policy)
{
    for (size_t i = 0; i < policy->count; i++) {
        const char *layer = (const char *)&policy->layers[i];
        for (size_t member = 0; member < layer_member_count; member++) {
            AUTO_BUF struct buf value = {0};
            transfer_write_member(&value, layer + layer_members[member].offset, layer_members[member].form);
            field_add(fields, buf_view(&value));
        }
        field_add(fields, (struct view){layer + LAYER_PLAIN_OFFSET, sizeof(struct layer) - LAYER_PLAIN_OFFSET});
    }
}
