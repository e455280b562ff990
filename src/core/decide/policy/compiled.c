#include "core/decide/policy/compiled.h"

#include "core/proto/fields.h"

#include <string.h>

const struct layer_member layer_members[] = {
    {MEMBER_TEXT, offsetof(struct layer, name)},
    {MEMBER_TEXT, offsetof(struct layer, path)},
    {MEMBER_TEXT, offsetof(struct layer, base)},
    {MEMBER_STRINGS, offsetof(struct layer, tools_allow)},
    {MEMBER_STRINGS, offsetof(struct layer, tools_deny)},
    {MEMBER_EXPRESSIONS, offsetof(struct layer, commands_allow)},
    {MEMBER_EXPRESSIONS, offsetof(struct layer, commands_deny)},
    {MEMBER_GLOBS, offsetof(struct layer, paths_allow)},
    {MEMBER_GLOBS, offsetof(struct layer, paths_deny)},
    {MEMBER_GLOBS, offsetof(struct layer, paths_read_only)},
    {MEMBER_STRINGS, offsetof(struct layer, providers_allow)},
    {MEMBER_STRINGS, offsetof(struct layer, models_allow)},
    {MEMBER_STRINGS, offsetof(struct layer, mcp_allow)},
    {MEMBER_HOSTS, offsetof(struct layer, hosts_allow)},
    {MEMBER_HOSTS, offsetof(struct layer, hosts_deny)},
};
const size_t layer_member_count = COUNT_OF(layer_members);

void globs_read_compiled(struct globs *globs, struct view fields)
{
    for (struct view each; field_next(&fields, &each);) {
        AUTO_FREE char *flags = field_take(&each);
        struct glob *glob = ARRAY_PUSH(globs->items, globs->count);
        *glob = (struct glob){.written = field_take(&each),
                              .anchored = strchr(flags, '^'),
                              .negated = strchr(flags, '!'),
                              .folders_only = strchr(flags, '/')};
        for (struct view part; field_next(&each, &part);)
            strings_take(&glob->parts, view_copy(part));
    }
}

static bool compiled_read_member(void *member, enum member_form form, struct view value, struct error *err)
{
    if (form == MEMBER_TEXT) {
        *(char **)member = view_copy(value);
        return true;
    }
    if (form == MEMBER_GLOBS) {
        globs_read_compiled(member, value);
        return true;
    }
    for (struct view item; field_next(&value, &item);) {
        AUTO_FREE char *text = view_copy(item);
        if (form == MEMBER_STRINGS)
            strings_add(member, text);
        else if (!(form == MEMBER_HOSTS ? host_patterns_add(member, text, err) : expressions_add(member, text, err)))
            return false;
    }
    return true;
}

bool policy_read_compiled(struct policy *policy, struct view fields, struct error *err)
{
    while (fields.len) {
        char *layer = (char *)ARRAY_PUSH(policy->layers, policy->count);
        struct view value;
        for (size_t i = 0; i < layer_member_count && field_next(&fields, &value); i++)
            if (!compiled_read_member(layer + layer_members[i].offset, layer_members[i].form, value, err))
                return false;
        if (!field_next(&fields, &value) || value.len != sizeof(struct layer) - LAYER_PLAIN_OFFSET)
            return error_set(err, ERROR_FAILED, "a policy arrived cut short");
        memcpy(layer + LAYER_PLAIN_OFFSET, value.data, value.len);
    }
    return true;
}
