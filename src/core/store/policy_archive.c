#include "core/store/policy_archive.h"

#include "core/base/encoding.h"
#include "core/os/file.h"

enum { ARCHIVE_FORMAT = 1 };
#define MAX_LAYER_BYTES MIB(1)
#define MAX_ENTRY_BYTES MIB(32)

static char *entry_path(const struct folders *folders, const struct digest *hash)
{
    return string_format("%s/policies/%s.json", folders->state, hash->hex);
}

static void write_entry(struct buf *out, const struct policy *policy)
{
    AUTO_JSON cJSON *entry = json_new_object();
    json_set_integer(entry, "format", ARCHIVE_FORMAT);
    json_set_string(entry, "hash", policy_hash(policy).hex);
    cJSON *layers = json_set(entry, "layers", json_new_array());
    struct layer_source source;
    for (size_t i = 0; policy_layer_source(policy, i, &source); i++) {
        AUTO_BUF struct buf bytes = {0};
        encoding_base64(&bytes, source.bytes);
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
    AUTO_FREE char *path = entry_path(folders, &hash);
    AUTO_BUF struct buf wanted = {0};
    AUTO_BUF struct buf present = {0};
    write_entry(&wanted, policy);
    if (file_read(&present, path, MAX_ENTRY_BYTES, NULL) && view_equal(buf_view(&present), buf_view(&wanted)))
        return true;
    return (folder_create(folder, err) && file_replace(path, buf_view(&wanted), 0600, err)) ||
           error_prefix(err, "cannot keep the run's policy");
}

bool policy_archive_find(cJSON **entry, const struct folders *folders, const char *hash, struct error *err)
{
    struct digest parsed;
    if (!digest_parse(&parsed, hash))
        return error_set(err, ERROR_INVALID, "it names no policy");
    AUTO_FREE char *path = entry_path(folders, &parsed);
    AUTO_BUF struct buf text = {0};
    return (file_read(&text, path, MAX_ENTRY_BYTES, err) && json_parse_object(entry, buf_view(&text), err)) ||
           error_prefix(err, "the kept copy of its policy");
}

static bool restore_layer(struct policy *policy, const cJSON *layer, const cJSON *described, struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    const char *path = json_text(described, "path");
    if (!encoding_from_base64(&bytes, view_of(json_text(layer, "base64"))) || bytes.len > MAX_LAYER_BYTES)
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
    if (json_integer(entry, "format", 0) != ARCHIVE_FORMAT)
        return error_set(err, ERROR_INVALID, "the policy %s is missing, or in an unknown format", hash);
    const cJSON *layers = json_array(entry, "layers");
    const cJSON *layer = layers ? layers->child : NULL;
    const cJSON *named = described ? described->child : NULL;
    for (; layer && named; layer = layer->next, named = named->next)
        if (!restore_layer(policy, layer, named, err))
            return false;
    if (layer || named || !string_equal(policy_hash(policy).hex, hash))
        return error_set(err, ERROR_INVALID, "the policy's layers do not give its hash %s", hash);
    return true;
}
