/* Masks the secrets that Holdfast holds: each value is replaced with [masked:NAME] on its way to the model, the clients
 * and the journal. This is best effort: a value that is encoded, cut or very short is not recognised. */
#pragma once

#include "core/base/buf.h"

struct secret {
    struct buf value;
    char *mask;
};

/* Zero is valid. */
struct secrets {
    struct secret *items;
    size_t count;
};

/* Adds the secrets in the store's reply to the query `secrets`. */
void secrets_add_fields(struct secrets *secrets, struct view fields);
/* `name` is shown in the mask, and holds nothing that JSON would escape. */
void secrets_add(struct secrets *secrets, const char *name, struct view value);
/* Wipes the values. */
void secrets_free(struct secrets *secrets);

/* Appends `text`, masked. */
void secrets_mask(struct buf *out, const struct secrets *secrets, struct view text);
/* The same for validated JSON, however its strings are escaped. Masking may make two keys alike. */
void secrets_mask_json(struct buf *out, const struct secrets *secrets, struct view json);
/* The same for one piece of a stream. An end that could begin a secret waits in `held` for the next piece; when the
 * stream is over, pass `held` to secrets_mask. */
void secrets_mask_piece(struct buf *out, const struct secrets *secrets, struct buf *held, struct view piece);

/* The mask that `after` holds where `before` held the value itself, or NULL. */
const char *secrets_find_lost(const struct secrets *secrets, struct view before, struct view after);
/* Replaces each mask in `content`, a file's new text, with the value that it stood for in `before`, the file's present
 * text. It gives ERROR_INVALID for a mask that stands for nothing in that file, or that could also be literal text
 * there. */
MUST_USE bool secrets_restore(struct buf *content, const struct secrets *secrets, struct view before,
                              struct error *err);
