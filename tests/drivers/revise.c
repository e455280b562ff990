/* Commits one revision to a draft with nothing around it, for the tests that inject faults.
 *
 *     revise_driver WORK_TREE DRAFT [EDIT NAME CONTENT]...
 *
 * EDIT is a letter of enum layer_edit. It then prints what the draft holds. */
#include "core/os/descriptor.h"
#include "sandbox/tree/draft/manifest.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_ITEM = 3, ITEM_WORDS = 3 };

static void revise_add(struct revision *revision, struct change *change, char **words)
{
    enum layer_edit edit = (enum layer_edit)words[0][0];
    buf_append_string(&change->content, words[2]);
    change->place.name = string_copy(words[1]);
    if (edit == LAYER_OBJECT)
        change->after = (struct node){.kind = NODE_FILE, .mode = 0644, .digest = digest_of(view_of(words[2]))};
    else if (edit == LAYER_FOLDER)
        change->after = (struct node){.kind = NODE_FOLDER, .mode = 0755};
    const struct held held = {.kind = edit == LAYER_NOTHING ? HELD_NONE : HELD_SOURCE, .now = change->after};
    struct revision_item *item = revision_add(revision, words[1], &held, edit);
    item->mode = change->after.mode;
    item->from = edit == LAYER_OBJECT ? change : NULL;
}

static bool revise_commit(struct manifest *manifest, char **words, size_t count, struct error *err)
{
    AUTO_REVISION struct revision revision = revision_new("step");
    AUTO_FREE struct change *changes = memory_new(count + 1, sizeof *changes);
    for (size_t i = 0; i < count; i++)
        revise_add(&revision, &changes[i], words + i * ITEM_WORDS);
    bool committed = manifest_commit(manifest, &revision, true, err);
    for (size_t i = 0; i < count; i++)
        change_free(&changes[i]);
    return committed;
}

int main(int count, char **arguments)
{
    if (count < FIRST_ITEM)
        return STATUS_USAGE;
    AUTO_FD int work = open(arguments[1], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const struct root real = {.path = arguments[1], .prefix = "", .fd = work};
    size_t items = (size_t)(count - FIRST_ITEM) / ITEM_WORDS;
    CLEANUP(manifest_close) struct manifest manifest;
    struct error err;
    manifest_open(&manifest, string_copy(arguments[2]), &real);
    if (!manifest_lock(&manifest, items > 0, &err) ||
        (items && !revise_commit(&manifest, arguments + FIRST_ITEM, items, &err))) {
        (void)fprintf(stderr, "%s\n", err.message);
        return STATUS_ERROR;
    }
    AUTO_FREE struct draft_path **paths = manifest_list(&manifest);
    for (struct draft_path **path = paths; *path; path++)
        printf("%s %d %s\n", (*path)->name, (int)(*path)->held.now.kind, (*path)->held.now.digest.hex);
    return STATUS_DONE;
}
