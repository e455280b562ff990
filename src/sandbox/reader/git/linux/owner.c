/* Which repository answers for a path that lies in a folder with a .git of its own. Git at the top goes on tracking the
 * files in its index whatever repository is made around them, and says nothing about any others in there. */
#include "sandbox/reader/git/linux/tool_jobs.h"

/* Whether the repository itself tracks `path`, or something below it. `folder` is that of a repository inside it, and
 * holds `path`. */
static bool owner_tracks(const struct runner *runner, struct view folder, struct view path)
{
    AUTO_FREE char *wanted = view_copy(path);
    AUTO_FREE char *inner = view_copy(folder);
    AUTO_BUF struct buf names = {0};
    if (!runner_ask(&names, runner, "ls-files -z", inner) || string_equal(buf_string(&names), inner))
        return false;
    /* A file whose removal is staged is only in HEAD. A branch without commits has no HEAD to list. */
    buf_truncate(&names, 0);
    if (!runner_ask(&names, runner, "ls-files -z", wanted) ||
        (!names.len && !runner_ask(&names, runner, "ls-tree -r -z --name-only HEAD", wanted)))
        return false;
    /* The folder's own name stands for a submodule. */
    return names.len && !string_equal(buf_string(&names), inner);
}

bool owner_find(struct finding *finding, struct checkout *checkout, struct view fields)
{
    struct view path;
    (void)field_next(&fields, &path);
    const struct runner *top = &checkout->runner;
    struct view owner = VIEW("");
    size_t entered = 0;
    for (struct view folder; field_next(&fields, &folder); owner = folder, entered++) {
        AUTO_FREE char *work_tree = string_format("%s/%.*s", top->work_tree, VIEW_ARGS(owner));
        AUTO_FREE char *git_directory = string_format("%s/.git", work_tree);
        const struct runner nested = {.program = top->program,
                                      .git_directory = git_directory,
                                      .work_tree = work_tree,
                                      .without_optional_files = true};
        size_t skipped = entered ? owner.len + 1 : 0;
        if (owner_tracks(entered ? &nested : top, view_from(folder, skipped), view_from(path, skipped)))
            break;
    }
    buf_format(&finding->text, "%zu", entered);
    return true;
}
