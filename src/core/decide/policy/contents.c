#include "core/decide/policy/contents.h"

#include "core/decide/policy/layer.h"

cJSON *policy_describe_layers(const struct policy *policy)
{
    cJSON *list = json_new_array();
    for (size_t i = 0; i < policy->count; i++) {
        cJSON *item = json_set(list, NULL, json_new_object());
        json_set_string(item, "name", policy->layers[i].name);
        json_set_string(item, "path", policy->layers[i].path);
        json_set_string(item, "sha256", policy->layers[i].digest.hex);
    }
    return list;
}

void policy_list_files(struct strings *paths, const struct policy *policy)
{
    for (size_t i = 0; i < policy->count; i++)
        strings_add(paths, policy->layers[i].path);
}

cJSON *policy_list_denied_hosts(const struct policy *policy)
{
    cJSON *list = json_new_array();
    for (size_t at = 0; at < policy->count; at++) {
        const struct layer *layer = &policy->layers[at];
        for (size_t i = 0; i < layer->hosts_deny.count; i++) {
            cJSON *rule = json_set(list, NULL, json_new_object());
            json_set_string(rule, "layer", layer->name);
            json_set_string(rule, "pattern", layer->hosts_deny.items[i].text);
        }
    }
    return list;
}

void policy_list_ignored_audit(struct strings *paths, const struct policy *policy)
{
    for (size_t i = 0; i < policy->count; i++)
        if (policy->layers[i].audit_listed && !layer_governs_audit(&policy->layers[i]))
            strings_add(paths, policy->layers[i].path);
}
