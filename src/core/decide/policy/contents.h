/* Lists what a policy holds, for reports and for workers' orders. Nothing here decides. */
#pragma once

#include "core/decide/policy/policy.h"

/* A new list of {name, path, sha256}. */
NEVER_NULL cJSON *policy_describe_layers(const struct policy *policy);
/* Appends the path of each layer's file. */
void policy_list_files(struct strings *paths, const struct policy *policy);
/* A new list of the `hosts.deny` rules, for a net worker. Each has its `layer` and its `pattern`. */
NEVER_NULL cJSON *policy_list_denied_hosts(const struct policy *policy);
/* Appends the path of each layer whose `audit` key is ignored, as a repository's is. */
void policy_list_ignored_audit(struct strings *paths, const struct policy *policy);
