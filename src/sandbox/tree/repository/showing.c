#include "sandbox/tree/repository/showing.h"

#include "core/os/file.h"
#include "sandbox/plan/plan.h"
#include "sandbox/tree/repository/copy.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/roots.h"
#include "sandbox/tree/workspace/stack.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A smaller pack is copied sooner than it is mounted. */
#define MIN_APART MIB(1)

/* What the person's git may create while a command runs. */
static const char *const passing_names[] = {"index",       "index.lock",       "HEAD.lock",    "config.lock",
                                            "packed-refs", "packed-refs.lock", "MERGE_HEAD",   "MERGE_MSG",
                                            "SQUASH_MSG",  "CHERRY_PICK_HEAD", "REVERT_HEAD",  "ORIG_HEAD.lock",
                                            "sequencer",   "rebase-merge",     "rebase-apply", "gc.pid"};

char *showing_path(const struct repository_view *view, const struct site *site)
{
    return path_join(view->layers[site->root], site->relative);
}

char *showing_preserved_path(char *const *layers, const struct site *site)
{
    return string_format("%s/" SHOWING_PRESERVED "/%s", layers[site->root], site->relative);
}

/* Hides whatever state the real folder has, or comes to have, that the layer's lacks. `inner` is "" or the site's own
 * work tree's folder. */
static bool showing_cover(const struct site *site, const char *shown, int real, const char *inner, struct error *err)
{
    AUTO_FREE char *path = path_join(shown, inner);
    AUTO_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_FD int below = real < 0 ? -1 : beneath_open(real, inner, O_DIRECTORY);
    AUTO_STRINGS struct strings names = {0};
    if (folder < 0 || !stack_mark_folder(folder, false))
        return error_errno(err, "cannot prepare %s", path);
    if (!fd_list(&names, folder, path, err) || (below >= 0 && !fd_list(&names, below, site->name, err)))
        return false;
    size_t listed = names.count;
    for (size_t i = 0; below >= 0 && i < COUNT_OF(passing_names); i++)
        strings_add(&names, passing_names[i]);
    const char *whiteout = NULL;
    for (size_t i = 0; i < names.count; i++) {
        const char *leaf = names.items[i];
        AUTO_FREE char *name = path_join(inner, leaf);
        bool tree = copy_part_of(site, name, true) == COPY_STATE && !string_equal(leaf, "worktrees") &&
                    !string_equal(leaf, "logs");
        AUTO_FD int own = tree ? beneath_open(folder, leaf, O_DIRECTORY) : -1;
        if (own >= 0 && !stack_mark_folder(own, true))
            return error_errno(err, "cannot prepare %s in %s", leaf, path);
        if (own >= 0 || !(tree || i >= listed || view_ends(view_of(leaf), ".lock") ||
                          copy_part_of(site, name, false) == COPY_STATE))
            continue;
        /* A link was not copied, and still leads where it does. */
        struct stat status;
        if (below >= 0 && fstatat(below, leaf, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode))
            continue;
        if (whiteout ? linkat(folder, whiteout, folder, leaf, 0) == 0 : stack_make_whiteout(folder, leaf))
            whiteout = leaf;
        else if (errno != EEXIST)
            return error_errno(err, "cannot prepare %s in %s", leaf, path);
    }
    return true;
}

/* The logs of branches are the real ones, but the stash is nothing more than its log. */
static bool showing_cover_stash(const char *shown, int real, struct error *err)
{
    AUTO_FREE char *path = path_join(shown, "logs/refs");
    if (real < 0 || faccessat(real, "logs", F_OK, 0) != 0)
        return true;
    AUTO_FD int folder = folder_create(path, err) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    return (folder >= 0 && stack_mark_folder(folder, false) &&
            (stack_make_whiteout(folder, "stash") || errno == EEXIST)) ||
           error_errno(err, "cannot prepare %s", path);
}

/* The store also has objects that the real directory had, in case it loses them. */
static bool showing_add_objects(const struct site *site, const char *shown, int real, const char *store,
                                struct error *err)
{
    AUTO_FD int source = open(store, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_COPY_LIST struct copy_list list = {0};
    if (!copy_list(&list, site, store, COPY_OF_STORE, err))
        return false;
    for (const struct copy_entry *entry = list.items; entry != END_OF(list.items, list.count); entry++) {
        if (S_ISDIR(entry->status.st_mode) || (real >= 0 && faccessat(real, entry->name, F_OK, 0) == 0))
            continue;
        AUTO_FREE char *path = path_join(shown, entry->name);
        AUTO_FREE char *folder = view_copy((struct view){path, path_parent_length(view_of(path))});
        if (linkat(source, entry->name, AT_FDCWD, path, 0) != 0 &&
            !(folder_create(folder, err) &&
              (linkat(source, entry->name, AT_FDCWD, path, 0) == 0 || copy_file(path, source, entry->name, err))))
            return false;
    }
    return true;
}

/* Git gives a pack a new time when it finds content there that it was about to write, and an overlay would copy the
 * whole pack for that. On a read-only one git writes the content anew. A .keep file has `git gc` leave it alone. */
static bool showing_set_packs_apart(struct repository_view *view, const struct site *site, const char *directory,
                                    struct error *err)
{
    AUTO_FREE char *shown = showing_path(view, site);
    AUTO_FREE char *real = site_path(site, view->layout);
    AUTO_FREE char *folder = path_join(directory, "objects/pack");
    AUTO_FREE char *marks = path_join(shown, "objects/pack");
    AUTO_STRINGS struct strings names = {0};
    (void)!folder_list(&names, folder, NULL);
    for (size_t i = 0; i < names.count; i++) {
        struct view name = view_of(names.items[i]);
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        struct stat status;
        if (!view_ends(name, ".pack") || lstat(path, &status) != 0 || (size_t)status.st_size < MIN_APART)
            continue;
        AUTO_FREE char *mark = string_format("%s/%.*s.keep", marks, (int)(name.len - strlen(".pack")), name.data);
        strings_take(&view->apart, string_format("%s/objects/pack/%s", real, names.items[i]));
        if (!folder_create(marks, err) || !copy_write(mark, VIEW(""), err))
            return false;
    }
    return true;
}

/* An overlay shows the topmost folder's mode and time. */
static void showing_mirror_folders(const struct repository_view *view, const struct site *site, const struct root *root)
{
    const struct stack below = stack_of(root);
    for (struct view name = view_of(site->relative); name.len; name.len = path_parent_length(name)) {
        AUTO_FREE char *relative = view_copy(name);
        AUTO_FREE char *path = path_join(view->layers[site->root], relative);
        struct stat status;
        bool found = stack_look(&below, relative, &status);
        (void)chmod(path, found ? (status.st_mode & 0777) | S_IRWXU : 0755);
        if (found)
            (void)utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, status_modified(&status)}, 0);
    }
}

static bool showing_add_site(struct repository_view *view, const struct site *site, const struct generation *generation,
                             struct error *err)
{
    AUTO_FREE char *shown = showing_path(view, site);
    AUTO_FREE char *objects = path_join(shown, "objects");
    AUTO_FREE char *directory = site_path(site, view->layout);
    AUTO_FD int real = site_open(site, view->layout);
    bool drafted = generation_find(generation, site) != NULL;
    AUTO_FREE char *draft = drafted ? generation_path(generation, site, GENERATION_DRAFT) : NULL;
    AUTO_FREE char *store = generation->store ? generation_store_path(generation, site) : NULL;
    uint64_t stamp;
    if (!(drafted ? copy_again(shown, COPY_SHOWN, draft, COPY_TRUSTED, site, err)
                  : copy_real(&stamp, shown, COPY_SHOWN, site, view->layout, err)) ||
        (real < 0 && !folder_create(objects, err)) || (store && !showing_add_objects(site, shown, real, store, err)) ||
        !showing_cover_stash(shown, real, err) || !showing_cover(site, shown, real, "", err) ||
        (*site->own && !showing_cover(site, shown, real, site->own, err)))
        return false;
    /* A mount would keep a nested repository from being moved or removed. */
    if (real < 0 || !path_within(site->name, ".git"))
        return true;
    /* `git clone` links objects where it can, and takes the copy that an overlay makes of each for an attack. */
    if (string_equal(site->name, ".git"))
        strings_take(&view->apart, path_join(directory, "objects"));
    return showing_set_packs_apart(view, site, shown, err) && showing_set_packs_apart(view, site, directory, err);
}

struct repository_view *showing_make(struct sites *sites, const struct generation *generation,
                                     const struct layout *real, const struct layout *layout, const char *scratch,
                                     struct error *err)
{
    struct repository_view *view = memory_new(1, sizeof *view);
    *view = (struct repository_view){.users = 1, .layout = real, .sites = *sites};
    *sites = (struct sites){0};
    AUTO_FREE char *place = realpath(scratch, NULL);
    AUTO_FREE char *folder = place ? path_join(place, "git-XXXXXX") : NULL;
    bool made = (folder && mkdtemp(folder)) || error_errno(err, "cannot create a folder in %s", scratch);
    view->folder = made ? string_copy(folder) : NULL;
    for (const struct site *site = view->sites.items; made && site != END_OF(view->sites.items, view->sites.count);
         site++) {
        if (!view->layers[site->root])
            view->layers[site->root] = string_format("%s/%zu", folder, site->root);
        made = showing_add_site(view, site, generation, err);
    }
    for (size_t i = 0; made && i < view->sites.count; i++)
        showing_mirror_folders(view, &view->sites.items[i], &layout->roots[view->sites.items[i].root]);
    if (made)
        return view;
    repository_release(view);
    return NULL;
}

void repository_release(struct repository_view *view)
{
    if (!view || --view->users)
        return;
    (void)(view->folder && tree_remove(AT_FDCWD, view->folder, NULL));
    for (size_t i = 0; i < COUNT_OF(view->layers); i++)
        free(view->layers[i]);
    sites_free(&view->sites);
    strings_free(&view->apart);
    free(view->folder);
    free(view);
}

const char *repository_layer(const struct repository_view *view, size_t root)
{
    return view ? view->layers[root] : NULL;
}

void repository_plan(const struct repository_view *view, struct plan *plan)
{
    for (size_t i = 0; view && i < view->layout->root_count; i++)
        if (view->layers[i])
            plan_add(plan, STEP_LOWER, view->layout->roots[i].path, view->layers[i]);
    for (size_t i = 0; view && i < view->apart.count; i++)
        plan_add(plan, STEP_APART, view->apart.items[i], NULL);
}
