#include "core/store/policy_archive.h"

#include "core/base/base64.h"
#include "core/os/file.h"
#include "core/store/policy/parse.h"

char *policy_archive_path(const struct folders *folders, const struct digest *hash)
{
    return string_format("%s/policies/%s.json", folders->state, hash->hex);
}

static void policy_archive_write(struct buf *out, const struct policy *policy)
{
    AUTO_JSON cJSON *entry = json_new_object();
    json_set_integer(entry, "format", POLICY_ARCHIVE_FORMAT);
    json_set_string(entry, "hash", policy_hash(policy).hex);
    cJSON *layers = json_set(entry, "layers", json_new_array());
    struct layer_source source;
    for (size_t i = 0; policy_layer_source(policy, i, &source); i++) {
        AUTO_BUF struct buf bytes = {0};
        base64_encode(&bytes, source.bytes);
        cJSON *layer = json_set(layers, NULL, json_new_object());
        json_set_string(layer, "name", source.name);
        json_set_view(layer, "base", view_of(source.base));
        json_set_string(layer, "sha256", digest_of(source.bytes).hex);
        json_set_string(layer, "base64", buf_string(&bytes));
    }
    json_write(out, entry);
    buf_append_byte(out, '\n');
}

bool policy_archive_keep(const struct folders *folders, const struct policy *policy, struct error *err)
{
    const struct digest hash = policy_hash(policy);
    AUTO_FREE char *folder = string_format("%s/policies", folders->state);
    AUTO_FREE char *path = policy_archive_path(folders, &hash);
    AUTO_BUF struct buf wanted = {0};
    AUTO_BUF struct buf present = {0};
    policy_archive_write(&wanted, policy);
    if (file_read(&present, path, POLICY_ARCHIVE_MAX_BYTES, NULL) && view_equal(buf_view(&present), buf_view(&wanted)))
        return true;
    return (folder_create(folder, err) && file_replace(path, buf_view(&wanted), 0600, err)) ||
           error_prefix(err, "cannot keep the run's policy");
}
