#include "sandbox/tree/changes/git_changes.h"

#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/git_reader.h"

#include <string.h>

#define MAX_GIT_FILE MIB(64)

static bool git_ask(struct buf *answer, struct tree *tree, struct git_question question, struct error *err)
{
    return workspace_ask_git(tree->workspace, answer, &question, err);
}

static void git_add_common_directory(struct buf *fields, const struct layout *layout)
{
    AUTO_FREE char *inner = string_format("%s/.git", layout->roots[0].path);
    field_add(fields, view_of(layout->root_count > 1 ? layout->roots[1].path : inner));
}

bool git_owns(const struct change *change)
{
    return string_starts(change->place.name, ".git/");
}

static bool git_add_content(struct buf *fields, const struct change *change, struct error *err)
{
    AUTO_BUF struct buf content = {0};
    if (change->after.kind == NODE_FILE && !change_load(&content, change, MAX_GIT_FILE, err))
        return false;
    field_add(fields, buf_view(&content));
    return fields->len <= GIT_MAX_MESSAGE || error_set(err, ERROR_LIMIT, "the changes to git's files are too large");
}

bool git_index_is_refreshed(struct tree *tree, const struct change *change)
{
    const struct layout *layout = tree->layout;
    if (!layout->repository || !git_owns(change) || change->before.kind != NODE_FILE || change->after.kind != NODE_FILE)
        return false;
    AUTO_FREE char *index =
        string_format("%s/index", layout->root_count > 1 ? layout->roots[layout->root_count - 1].prefix : ".git");
    AUTO_BUF struct buf fields = {0};
    AUTO_BUF struct buf answer = {0};
    return string_equal(change->place.name, index) && git_add_content(&fields, change, NULL) &&
           git_ask(&answer, tree, (struct git_question){.job = "refreshed", .input = buf_view(&fields)}, NULL) &&
           view_is(buf_view(&answer), "1");
}

/* Where the new objects wait, if they lie there as they will in the repository; else NULL. */
static char *git_find_new_objects(const struct changes *changes)
{
    static const char folder[] = ".git/objects";
    for (const struct change *change = changes->items; change != END_OF(changes->items, changes->count); change++) {
        if (!change->source || !string_starts(change->place.name, ".git/objects/"))
            continue;
        const char *below = change->place.name + strlen(folder);
        struct view source = view_of(change->source);
        if (view_ends(source, below))
            return view_copy(view_slice(source, 0, source.len - strlen(below)));
    }
    return NULL;
}

static bool git_add_change(struct buf *fields, const struct change *change, struct error *err)
{
    const char *name = change->place.name + strlen(".git/");
    bool existed = change->before.kind != NODE_ABSENT && change->before.kind != NODE_FOLDER;
    bool exists = change->after.kind == NODE_FILE;
    bool object = string_starts(name, "objects/");
    if (change->after.kind == NODE_LINK)
        return error_set(err, ERROR_INVALID, "%s would be a link", change->place.name);
    /* Git touches an object that it would have written again. */
    if ((!existed && !exists) || (object && node_same_content(&change->before, &change->after)))
        return true;
    field_add(fields, view_of(name));
    field_add(fields, view_of(!exists ? "removed" : existed ? "modified" : "added"));
    if (!object)
        return git_add_content(fields, change, err);
    field_add(fields, VIEW(""));
    return true;
}

bool git_describe_changes(struct buf *text, struct tree *tree, const struct changes *changes, struct error *err)
{
    AUTO_FREE char *objects = git_find_new_objects(changes);
    AUTO_BUF struct buf fields = {0};
    git_add_common_directory(&fields, tree->layout);
    field_add(&fields, view_of(objects));
    size_t preamble = fields.len;
    for (size_t i = 0; i < changes->count; i++)
        if (git_owns(&changes->items[i]) && !git_add_change(&fields, &changes->items[i], err))
            return false;
    if (fields.len == preamble)
        return true;
    AUTO_BUF struct buf answer = {0};
    if (!git_ask(&answer, tree, (struct git_question){.job = "pending", .input = buf_view(&fields), .objects = objects},
                 err))
        return false;
    buf_append(text, view_slice(buf_view(&answer), 0, KIB(256)));
    return true;
}
