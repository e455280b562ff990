#include "sandbox/tree/workspace/roots.h"

#include "core/os/file.h"
#include "core/os/work_tree.h"
#include "sandbox/tree/workspace/git_config.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *path_join(const char *folder, const char *name)
{
    return string_format("%s%s%s", folder, *folder && *name && !string_equal(folder, "/") ? "/" : "", name);
}

size_t path_parent_length(struct view path)
{
    while (path.len && path.data[path.len - 1] != '/')
        path.len--;
    return path.len ? path.len - 1 : 0;
}

const char *path_leaf(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static char *parent_of(const char *absolute)
{
    return view_copy((struct view){absolute, size_max(path_parent_length(view_of(absolute)), 1)});
}

static const char *roots_keep_string(struct workspace *workspace, char *text)
{
    strings_take(&workspace->owned, text);
    return text;
}

/* One of git's small files, or nothing. */
static struct view read_note(struct buf *out, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || !file_read(out, path, MIB(1), NULL))
        buf_truncate(out, 0);
    return view_trim(buf_view(out));
}

/* The real path that `text` names from `folder`, or NULL. */
static char *roots_locate(const char *folder, struct view text)
{
    AUTO_FREE char *name = view_copy(text);
    AUTO_FREE char *path = *name == '/' ? string_copy(name) : path_join(folder, name);
    return *name ? realpath(path, NULL) : NULL;
}

static bool points_to(const char *folder, struct view text, const char *expected)
{
    AUTO_FREE char *found = roots_locate(folder, text);
    return string_equal(found, expected);
}

static bool has_entry(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    struct stat status;
    return lstat(path, &status) == 0;
}

static bool has_head(const char *folder)
{
    return has_entry(folder, "HEAD");
}

static bool add_root(struct workspace *workspace, const char *path, const char *prefix, struct error *err)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot open the folder %s", path);
    workspace->layout.roots[workspace->layout.root_count++] = (struct root){
        roots_keep_string(workspace, string_copy(path)), roots_keep_string(workspace, string_copy(prefix)), fd, 0};
    return true;
}

/* A linked worktree's git directory is COMMON/worktrees/NAME. That position, not its `commondir` file, is believed. */
static char *common_of_linked(const char *git, const char *work_tree)
{
    AUTO_BUF struct buf note = {0};
    AUTO_FREE char *pointer = path_join(work_tree, ".git");
    AUTO_FREE char *worktrees = parent_of(git);
    AUTO_FREE char *common = parent_of(worktrees);
    bool linked = view_ends(view_of(worktrees), "/worktrees") && has_head(common) &&
                  points_to(git, read_note(&note, git, "gitdir"), pointer);
    return linked ? string_copy(common) : NULL;
}

/* A submodule's git directory names its work tree in core.worktree. */
static bool config_points_back(const char *git, const char *name, const char *work_tree)
{
    AUTO_BUF struct buf text = {0};
    AUTO_GIT_CONFIG struct git_config config = git_config_of(read_note(&text, git, name));
    while (git_config_next(&config))
        if (git_config_is(&config, "core", "worktree") && points_to(git, buf_view(&config.value), work_tree))
            return true;
    return false;
}

static bool add_git_roots(struct workspace *workspace, const char *work_tree, struct error *err)
{
    static const char label[] = "gitdir: ";
    AUTO_FREE char *inner = path_join(work_tree, ".git");
    if (has_head(inner)) {
        workspace->layout.repository = true;
        return true;
    }
    AUTO_BUF struct buf note = {0};
    struct view pointer = read_note(&note, work_tree, ".git");
    AUTO_FREE char *git =
        view_starts(pointer, label) ? roots_locate(work_tree, view_from(pointer, strlen(label))) : NULL;
    /* Inside the work tree, the repository could write both ends of the pointer. */
    if (!git || path_below(git, work_tree) || !has_head(git))
        return true;
    AUTO_FREE char *common = common_of_linked(git, work_tree);
    if (!common && !config_points_back(git, "config", work_tree) &&
        !config_points_back(git, "config.worktree", work_tree))
        return true;
    workspace->layout.repository = true;
    if (!common)
        return add_root(workspace, git, ".git", err);
    AUTO_FREE char *prefix = path_join(".git", path_below(git, common));
    return add_root(workspace, common, ".git", err) && add_root(workspace, git, prefix, err);
}

struct workspace *workspace_new(const char *helpers)
{
    struct workspace *workspace = memory_new(1, sizeof *workspace);
    workspace_use_helpers(workspace, helpers);
    workspace->umask = umask(077);
    umask((mode_t)workspace->umask);
    return workspace;
}

bool workspace_open(struct workspace **workspace, const char *folder, const char *helpers, struct error *err)
{
    *workspace = NULL;
    AUTO_FREE char *start = NULL;
    AUTO_FREE char *work_tree = NULL;
    if (!work_tree_find(&start, &work_tree, folder, err))
        return false;
    const char *top = work_tree ? work_tree : start;
    struct workspace *opened = workspace_new(helpers);
    opened->layout.start = roots_keep_string(opened, string_copy(path_below(start, top)));
    if (!add_root(opened, top, "", err) || (work_tree && !add_git_roots(opened, work_tree, err))) {
        workspace_close(opened);
        return false;
    }
    *workspace = opened;
    return true;
}

void workspace_use_helpers(struct workspace *workspace, const char *helpers)
{
    string_replace(&workspace->helpers, helpers ? helpers : "/");
}

void workspace_view(struct workspace *view, struct workspace *real, int layer)
{
    *view = (struct workspace){.layout = real->layout, .real = real};
    view->layout.roots[0].layer = layer;
}

struct workspace *workspace_real(struct workspace *workspace)
{
    return workspace->real ? workspace->real : workspace;
}

void workspace_close(struct workspace *workspace)
{
    if (!workspace)
        return;
    for (size_t i = 0; i < workspace->layout.root_count; i++)
        fd_close(&workspace->layout.roots[i].fd);
    strings_free(&workspace->owned);
    map_free(&workspace->tracked.names, NULL);
    free(workspace->helpers);
    free(workspace);
}

const struct layout *workspace_layout(const struct workspace *workspace)
{
    return &workspace->layout;
}
