/* A policy on its way to another process: what each layer was made from, as fields. */
#pragma once

#include "core/decide/policy/policy.h"

void policy_write_layers(struct buf *fields, const struct policy *policy);
/* Adds each layer, with the errors of policy_add_layer. */
MUST_USE bool policy_read_layers(struct policy *policy, struct view fields, struct error *err);
