/* Finds and reads the policy files. */
#pragma once

#include "core/decide/policy/paths.h"
#include "core/proto/workspace.h"
#include "core/store/folders.h"
#include "core/store/policy/parse.h"

#define LAYERS_MACHINE_POLICY "/etc/holdfast/policy.json"

/* Adds the machine's layer, the user's, the repository's from its root down to the starting folder, and each of
 * `extra`. A file that is present but unreadable or invalid is ERROR_DENIED. */
MUST_USE bool layers_load(struct policy *policy, const struct folders *folders, const struct layout *layout,
                          const struct strings *extra, struct error *err);
/* The first two of those, which hold in every workspace. */
MUST_USE bool layers_load_standing(struct policy *policy, const struct folders *folders, struct error *err);
/* For the gate that a probe starts, which must be able to reach its decoys and must send the machine's sinks nothing.
 * In place of the machine's layer it gets one that permits no tool, command or file, and no host but 127.0.0.1, with
 * the model endpoint on `port`. Then comes the user's layer of its scratch home. */
MUST_USE bool layers_load_for_probe(struct policy *policy, const struct folders *folders, int64_t port,
                                    struct error *err);
/* One file, which must exist. `name` and `base` are as in struct layer_source. */
MUST_USE bool layers_load_file(struct policy *policy, const char *name, const char *path, const char *base,
                               struct error *err);
/* The machine layer. Refuses a file that anyone but root could change, itself or through a folder. */
MUST_USE bool layers_load_machine(struct policy *policy, const char *path, struct error *err);
