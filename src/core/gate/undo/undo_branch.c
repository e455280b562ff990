#include "core/gate/undo/undo_branch.h"

#include "core/gate/undo/undo_git.h"

static bool branch_head_holds(struct gate *gate, const char *folder, const char *text, int64_t since_ns)
{
    AUTO_FREE char *name = string_format("%s/HEAD", folder);
    AUTO_PLACE struct place place = undo_place(gate, name);
    struct node head;
    struct digest expected = digest_of(view_of(text));
    return undo_examine(gate, &head, &place, &(struct error){0}) && digest_equal(&head.digest, &expected) &&
           head.modified_ns > since_ns;
}

bool undo_branch_is_taken_up(struct gate *gate, const char *name, int64_t since_ns)
{
    struct view directory;
    (void)undo_git_part(name, &directory);
    const char *ref = name + directory.len + 1;
    if (!string_starts(ref, "refs/heads/"))
        return false;
    AUTO_FREE char *text = string_format("ref: %s\n", ref);
    AUTO_FREE char *git = view_copy(directory);
    AUTO_FREE char *linked = string_format("%s/worktrees", git);
    AUTO_PLACE struct place place = undo_place(gate, linked);
    AUTO_STRINGS struct strings names = {0};
    (void)gate->parts->workspace->entries(gate->workspace, &names, &place, &(struct error){0});
    bool taken = branch_head_holds(gate, git, text, since_ns);
    for (size_t i = 0; !taken && i < names.count; i++) {
        AUTO_FREE char *folder = string_format("%s/%s", linked, names.items[i]);
        taken = branch_head_holds(gate, folder, text, since_ns);
    }
    return taken;
}
