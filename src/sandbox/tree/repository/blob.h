/* One side of a CARRY_VERSION. */
#pragma once

#include "core/proto/change.h"

/* Zero is valid. */
struct blob {
    struct node node;
    uint64_t offset;
    char *text; /* the content of a submodule's entry; else NULL */
    char *file; /* unless NULL, it has the content */
};

#define AUTO_BLOB CLEANUP(blob_free)

void blob_free(struct blob *blob);
/* A file with this content, or nothing if that is empty. */
struct node blob_node_of(struct view content);
/* Takes its four fields. */
void blob_read(struct blob *blob, struct view *fields);
/* Fills the empty `out`, unless the content is over `cap` or is not what the digest says. `blobs` is the job's open
 * CARRY_BLOBS. */
void blob_load(struct buf *out, const struct blob *blob, int blobs, size_t cap);
/* If `text` is a pointer of Git LFS, gives `node` the size and the SHA-256 of the content for which that stands. */
bool blob_follow_pointer(struct node *node, struct view text);
