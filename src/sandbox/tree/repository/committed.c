#include "sandbox/tree/repository/committed.h"

#include "core/os/file.h"
#include "core/proto/fields.h"
#include "sandbox/tree/draft/drafting.h"
#include "sandbox/tree/repository/blob.h"
#include "sandbox/tree/workspace/roots.h"

#include <fcntl.h>

/* False for a submodule. */
static bool committed_read_side(struct committed_side *side, struct view *fields, int blobs)
{
    AUTO_BLOB struct blob blob = {0};
    blob_read(&blob, fields);
    side->node = blob.node;
    blob_load(&side->text, &blob, blobs, DRAFT_MAX_MERGED);
    if (side->node.kind == NODE_FILE && blob_follow_pointer(&side->node, buf_view(&side->text)))
        buf_free(&side->text);
    return !blob.text;
}

static void committed_take(struct view fields, const struct site *site, int blobs,
                           const struct committed_search *search)
{
    AUTO_FREE char *path = field_take(&fields);
    AUTO_FREE char *name = path_join(site->work_tree, path);
    struct committed_file file = {0};
    struct view unused;
    if (!map_has(search->names, view_of(name)) || !field_next(&fields, &unused) || !field_next(&fields, &unused))
        return;
    if (committed_read_side(&file.before, &fields, blobs)) {
        (void)committed_read_side(&file.after, &fields, blobs);
        search->found(search->context, name, &file);
    }
    buf_free(&file.before.text);
    buf_free(&file.after.text);
}

static void committed_lengthen_line_ends(struct committed_side *side)
{
    struct view stored = buf_view(&side->text);
    if (side->node.kind != NODE_FILE || !stored.len || view_find_byte(stored, '\r') != NOT_FOUND ||
        view_find_byte(stored, '\0') != NOT_FOUND)
        return;
    struct buf written = {0};
    for (size_t end; (end = view_find_byte(stored, '\n')) != NOT_FOUND; stored = view_from(stored, end + 1)) {
        buf_append(&written, view_slice(stored, 0, end));
        buf_append_string(&written, "\r\n");
    }
    buf_append(&written, stored);
    buf_free(&side->text);
    side->text = written;
    side->node.size = written.len;
    side->node.digest = digest_of(buf_view(&written));
}

void committed_match_line_ends(struct committed_file *file, struct view written)
{
    if (view_find(written, VIEW("\r\n")) == NOT_FOUND)
        return;
    committed_lengthen_line_ends(&file->before);
    committed_lengthen_line_ends(&file->after);
}

void committed_compare(struct workspace *workspace, struct carrier_question question,
                       const struct committed_search *search)
{
    AUTO_CARRIER_ANSWER struct carrier_answer answer = {0};
    AUTO_FREE char *path = path_join(question.folder, CARRY_BLOBS);
    question.purpose = CARRY_BETWEEN;
    question.real = question.base;
    AUTO_FD int blobs =
        carrier_ask(&answer, workspace, &question, &(struct error){0}) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    struct view rest = buf_view(&answer.fields);
    struct view value;
    for (char tag; blobs >= 0 && field_next_tagged(&rest, &tag, &value);)
        if (tag == CARRY_VERSION)
            committed_take(value, question.site, blobs, search);
    (void)!tree_remove(AT_FDCWD, question.folder, NULL);
}
