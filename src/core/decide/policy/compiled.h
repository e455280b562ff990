/* Reads a policy that another process of the same build has parsed, so that this one needs no parser of policy files.
 * The compiled form carries neither the sinks nor the files' bytes. core/store/policy/parse.h writes it. */
#pragma once

#include "core/decide/policy/layer.h"

/* A layer is sent as one field for each member, in this table's order, and then one more field with the plain values at
 * the end of the struct. */
enum member_form { MEMBER_TEXT, MEMBER_STRINGS, MEMBER_EXPRESSIONS, MEMBER_GLOBS, MEMBER_HOSTS };

struct layer_member {
    enum member_form form;
    size_t offset;
};

extern const struct layer_member layer_members[];
extern const size_t layer_member_count;

#define LAYER_PLAIN_OFFSET offsetof(struct layer, digest)

/* Adds each layer. */
MUST_USE bool policy_read_compiled(struct policy *policy, struct view fields, struct error *err);
/* Appends the globs that globs_write_compiled wrote. */
void globs_read_compiled(struct globs *globs, struct view fields);
