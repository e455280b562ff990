#include "sandbox/tree/draft/shelf_upkeep.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/draft/label.h"
#include "sandbox/tree/draft/telling.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DAY_MS = 24 * 3600 * 1000 };

/* The folders of the drafts with this id, or of all. With `tidy`, a workspace that has none loses its folder. */
static void shelf_upkeep_list(struct strings *folders, const struct tree *tree, const char *id, bool tidy)
{
    AUTO_STRINGS struct strings shelves = {0};
    (void)!folder_list(&shelves, tree->folders.drafts, NULL);
    for (size_t i = 0; i < shelves.count; i++) {
        AUTO_FREE char *shelf = path_join(tree->folders.drafts, shelves.items[i]);
        AUTO_STRINGS struct strings ids = {0};
        struct stat status;
        if (id)
            strings_add(&ids, id);
        else if (!folder_list(&ids, shelf, NULL))
            continue;
        /* One that has just been made is about to get a draft. */
        if (tidy && !ids.count && stat(shelf, &status) == 0 &&
            status_modified_ns(&status) / NS_PER_MS < clock_wall_ms() - DAY_MS)
            (void)unlinkat(AT_FDCWD, shelf, AT_REMOVEDIR);
        for (size_t j = 0; j < ids.count; j++)
            strings_take(folders, path_join(shelf, ids.items[j]));
    }
}

/* A draft of any workspace, under its lock, which the caller unlocks and closes. NULL unless it surely holds nothing to
 * land but output. */
static struct draft *shelf_upkeep_open_spare(struct tree *tree, const char *folder)
{
    struct draft *own = tree->draft;
    struct draft *draft = drafting_open(tree, path_leaf(folder));
    if (!draft)
        return NULL;
    string_replace(&draft->manifest.folder, folder);
    draft->manifest.real = NULL;
    if (!manifest_lock(&draft->manifest, false, &(struct error){0})) {
        drafting_close(draft);
        return NULL;
    }
    tree->draft = draft;
    AUTO_JSON cJSON *summary = telling_summarise(tree);
    const struct repository_facts git = repository_facts_of(tree);
    tree->draft = own;
    if (!draft->manifest.unfinished.serial && !json_get(summary, "files")->child && !git.holds && !git.under_way)
        return draft;
    manifest_unlock(&draft->manifest);
    drafting_close(draft);
    return NULL;
}

static bool shelf_upkeep_take_over(const struct tree *tree, const char *folder)
{
    AUTO_FREE char *shelf = drafting_shelf(tree);
    AUTO_FREE char *target = path_join(shelf, path_leaf(folder));
    AUTO_FD int label = label_claim(folder);
    if (label < 0 || !folder_create(shelf, NULL) || rename(folder, target) != 0)
        return false;
    label_rewrite(label, tree);
    return true;
}

static void shelf_upkeep_warn(struct tree *tree, struct task *task, const char *folder, const char *workspace,
                              bool gone)
{
    struct draft *spare = shelf_upkeep_open_spare(tree, folder);
    if (spare) {
        manifest_unlock(&spare->manifest);
        drafting_close(spare);
    } else if (gone) {
        report_notice(task, "warning",
                      "The draft %s was made in %.500s, which is no longer there. Put that folder back to land it, or "
                      "remove %.500s to drop it.",
                      path_leaf(folder), workspace, folder);
    } else {
        report_notice(task, "warning",
                      "The draft %s was made when this folder was %.500s. Another is there now, and lists it.",
                      path_leaf(folder), workspace);
    }
}

void shelf_upkeep_follow(struct tree *tree, struct task *task, const char *id)
{
    AUTO_FREE char *shelf = drafting_shelf(tree);
    AUTO_STRINGS struct strings folders = {0};
    shelf_upkeep_list(&folders, tree, id, false);
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[i];
        bool ours = false;
        AUTO_FREE char *workspace = path_within(folder, shelf) ? NULL : label_read(&ours, tree, folder);
        if (!workspace)
            continue;
        /* A link may lead from the old name to the new one. */
        AUTO_FREE char *real = realpath(workspace, NULL);
        bool gone = real ? !string_equal(real, workspace) : errno == ENOENT || errno == ENOTDIR;
        if (!(ours && gone && shelf_upkeep_take_over(tree, folder)) && task && (ours || gone))
            shelf_upkeep_warn(tree, task, folder, workspace, gone);
    }
}

static bool shelf_upkeep_is_old(const char *folder, const char *name, int64_t oldest_ms)
{
    AUTO_FREE char *path = path_join(folder, name);
    struct stat status;
    return stat(path, &status) == 0 ? status_modified_ns(&status) / NS_PER_MS < oldest_ms : errno == ENOENT;
}

void shelf_upkeep_prune(struct tree *tree, int64_t days)
{
    int64_t now_ms = clock_wall_ms();
    int64_t oldest_ms = days > now_ms / DAY_MS ? 0 : now_ms - days * DAY_MS;
    AUTO_STRINGS struct strings folders = {0};
    drafting_close(tree->draft);
    drafting_enter(tree, NULL);
    shelf_upkeep_list(&folders, tree, NULL, true);
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[i];
        if (!shelf_upkeep_is_old(folder, "", oldest_ms) || !shelf_upkeep_is_old(folder, "manifest", oldest_ms) ||
            !shelf_upkeep_is_old(folder, "label", oldest_ms))
            continue;
        AUTO_FD int label = label_claim(folder);
        struct draft *spare = label < 0 ? NULL : shelf_upkeep_open_spare(tree, folder);
        /* A draft that stays is not read again at the end of every run. */
        if (label >= 0 && !spare)
            (void)futimens(label, NULL);
        if (!spare)
            continue;
        if (shelf_upkeep_is_old(folder, "manifest", oldest_ms))
            (void)!manifest_remove(&spare->manifest, &(struct error){0});
        manifest_unlock(&spare->manifest);
        drafting_close(spare);
    }
}
