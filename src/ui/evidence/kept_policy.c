#include "ui/evidence/kept_policy.h"

#include "core/base/base64.h"
#include "core/os/file.h"
#include "core/store/policy/parse.h"

#define MAX_LAYER_BYTES MIB(1)

bool policy_archive_find(cJSON **entry, const struct folders *folders, const char *hash, struct error *err)
{
    struct digest parsed;
    if (!digest_parse(&parsed, hash))
        return error_set(err, ERROR_INVALID, "it names no policy");
    AUTO_FREE char *path = policy_archive_path(folders, &parsed);
    AUTO_BUF struct buf text = {0};
    return (file_read(&text, path, POLICY_ARCHIVE_MAX_BYTES, err) && json_parse_object(entry, buf_view(&text), err)) ||
           error_prefix(err, "the kept copy of its policy");
}

static bool kept_policy_restore_layer(struct policy *policy, const cJSON *layer, const cJSON *described,
                                      struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    const char *path = json_text(described, "path");
    if (!base64_decode(&bytes, view_of(json_text(layer, "base64"))) || bytes.len > MAX_LAYER_BYTES)
        return error_set(err, ERROR_INVALID, "the policy layer %s is not base64 of at most 1 MiB", path);
    const struct digest digest = digest_of(buf_view(&bytes));
    if (!json_is(described, "sha256", digest.hex) || !json_is(layer, "sha256", digest.hex) ||
        !json_is(described, "name", json_text(layer, "name")))
        return error_set(err, ERROR_INVALID, "the policy layer %s is not the one that was recorded", path);
    const struct layer_source source = {json_text(layer, "name"), path, json_text(layer, "base"), buf_view(&bytes)};
    return policy_add_layer(policy, &source, err);
}

bool policy_archive_restore(struct policy *policy, const cJSON *entry, const cJSON *described, const char *hash,
                            struct error *err)
{
    if (json_integer(entry, "format", 0) != POLICY_ARCHIVE_FORMAT)
        return error_set(err, ERROR_INVALID, "the policy %s is missing, or in an unknown format", hash);
    const cJSON *layers = json_array(entry, "layers");
    const cJSON *layer = layers ? layers->child : NULL;
    const cJSON *named = described ? described->child : NULL;
    for (; layer && named; layer = layer->next, named = named->next)
        if (!kept_policy_restore_layer(policy, layer, named, err))
            return false;
    if (layer || named || !string_equal(policy_hash(policy).hex, hash))
        return error_set(err, ERROR_INVALID, "the policy's layers do not give its hash %s", hash);
    return true;
}
