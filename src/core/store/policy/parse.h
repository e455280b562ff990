/* Reads the text of policy files. Nothing here does I/O: layers.h finds the files. */
#pragma once

#include "core/decide/policy/glob.h"
#include "core/decide/policy/policy.h"

struct layer_source {
    const char *name;  /* as in a ruling */
    const char *path;  /* for messages; DvalinCode's two files are known by their names */
    const char *base;  /* the folder, relative to the work tree, from which its paths are matched; "" for the top */
    struct view bytes; /* as saved, in whatever encoding */
};

/* An invalid layer is ERROR_DENIED, with file, line and cause. */
MUST_USE bool policy_add_layer(struct policy *policy, const struct layer_source *source, struct error *err);
/* The same, but the rules are read from `content`. The layer's hash is still that of the source's bytes. */
MUST_USE bool policy_add_layer_as(struct policy *policy, const struct layer_source *source, struct view content,
                                  struct error *err);
/* Lends what the layer at `index` was made from. False past the last. */
bool policy_layer_source(const struct policy *policy, size_t index, struct layer_source *source);

/* Appends what each layer was made from, as fields. */
void policy_write_layers(struct buf *fields, const struct policy *policy);
/* Adds each of those, with the errors of policy_add_layer. */
MUST_USE bool policy_read_layers(struct policy *policy, struct view fields, struct error *err);
/* Append the forms of decide/policy/compiled.h. */
void policy_write_compiled(struct buf *fields, const struct policy *policy);
void globs_write_compiled(struct buf *fields, const struct globs *globs);
