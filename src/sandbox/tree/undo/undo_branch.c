#include "sandbox/tree/undo/undo_branch.h"

#include "core/proto/git_part.h"
#include "sandbox/tree/workspace/node.h"

static bool branch_head_holds(struct tree *tree, const char *folder, const char *text, int64_t since_ns)
{
    AUTO_FREE char *name = string_format("%s/HEAD", folder);
    AUTO_PLACE struct place place = undo_place(tree, name);
    struct node head;
    struct digest expected = digest_of(view_of(text));
    return undo_examine(tree, &head, &place, &(struct error){0}) && digest_equal(&head.digest, &expected) &&
           head.modified_ns > since_ns;
}

bool undo_branch_is_taken_up(struct tree *tree, const char *name, int64_t since_ns)
{
    struct view directory;
    (void)git_part_of(name, &directory);
    const char *ref = name + directory.len + 1;
    if (!string_starts(ref, "refs/heads/"))
        return false;
    AUTO_FREE char *text = string_format("ref: %s\n", ref);
    AUTO_FREE char *git = view_copy(directory);
    AUTO_FREE char *linked = string_format("%s/worktrees", git);
    AUTO_PLACE struct place place = undo_place(tree, linked);
    AUTO_STRINGS struct strings names = {0};
    (void)!workspace_entries(tree->workspace, &names, &place, &(struct error){0});
    bool taken = branch_head_holds(tree, git, text, since_ns);
    for (size_t i = 0; !taken && i < names.count; i++) {
        AUTO_FREE char *folder = string_format("%s/%s", linked, names.items[i]);
        taken = branch_head_holds(tree, folder, text, since_ns);
    }
    return taken;
}
