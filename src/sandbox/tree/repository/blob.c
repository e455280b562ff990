#include "sandbox/tree/repository/blob.h"

#include "core/os/file.h"
#include "core/proto/fields.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define POINTER "version https://git-lfs.github.com/spec/v1\noid sha256:"

void blob_free(struct blob *blob)
{
    free(blob->text);
    free(blob->file);
}

struct node blob_node_of(struct view content)
{
    if (!content.len)
        return (struct node){0};
    return (struct node){.kind = NODE_FILE, .mode = 0644, .size = content.len, .digest = digest_of(content)};
}

void blob_read(struct blob *blob, struct view *fields)
{
    struct view parts[4] = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        (void)field_next(fields, &parts[i]);
    AUTO_FREE char *digest = view_copy(parts[2]);
    if (view_is(parts[0], "160000")) {
        blob->text = string_format("Subproject commit %s\n", digest);
        blob->node = blob_node_of(view_of(blob->text));
    } else if (parts[0].len) {
        blob->node.kind = view_is(parts[0], "120000") ? NODE_LINK : NODE_FILE;
        blob->node.mode = blob->node.kind == NODE_LINK ? 0777 : view_is(parts[0], "100755") ? 0755 : 0644;
        (void)(view_to_number(parts[1], &blob->node.size) && view_to_number(parts[3], &blob->offset) &&
               digest_parse(&blob->node.digest, digest));
    }
}

void blob_load(struct buf *out, const struct blob *blob, int blobs, size_t cap)
{
    if (blob->node.size > cap || !blob->node.digest.hex[0])
        return;
    size_t size = (size_t)blob->node.size;
    if (blob->text)
        buf_append_string(out, blob->text);
    else if (blob->file)
        (void)!file_read(out, blob->file, size, NULL);
    else if (pread(blobs, buf_reserve(out, size), size, (off_t)blob->offset) == (ssize_t)size)
        buf_commit(out, size);
    struct digest digest = digest_of(buf_view(out));
    if (!digest_equal(&digest, &blob->node.digest))
        buf_free(out);
}

bool blob_follow_pointer(struct node *node, struct view text)
{
    struct view rest = view_from(text, strlen(POINTER));
    AUTO_FREE char *id = view_copy(view_slice(rest, 0, DIGEST_HEX));
    struct view size = view_trim(view_from(rest, DIGEST_HEX));
    struct node large = *node;
    if (!view_starts(text, POINTER) || !digest_parse(&large.digest, id) || !view_starts(size, "size ") ||
        !view_to_number(view_from(size, strlen("size ")), &large.size))
        return false;
    *node = large;
    return true;
}
