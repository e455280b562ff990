#include "ui/evidence/kept_policy.h"

#include "core/base/base64.h"
#include "core/base/base64_decode.h"
#include "core/base/encoding.h"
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

/* Release 0.1.0 accepted UTF-16 without a byte order mark, and kept such a layer as it was. It knew one by a NUL in the
 * first character. */
static void kept_policy_add_mark(struct buf *out, struct view bytes)
{
    size_t nul = encoding_mark(bytes) == MARK_NONE ? view_find_byte(bytes, '\0') : NOT_FOUND;
    if (nul < 2)
        buf_append_string(out, nul == 0 ? "\xfe\xff" : "\xff\xfe");
    buf_append(out, bytes);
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
    AUTO_BUF struct buf marked = {0};
    kept_policy_add_mark(&marked, source.bytes);
    return policy_add_layer_as(policy, &source, buf_view(&marked), err);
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
