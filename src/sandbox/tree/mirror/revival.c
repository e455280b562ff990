#include "sandbox/tree/mirror/revival.h"

#include "core/os/file.h"
#include "sandbox/tree/draft/shelf_upkeep.h"
#include "sandbox/tree/masks/mask_orders.h"
#include "sandbox/tree/mirror/joblog.h"
#include "sandbox/tree/mirror/sharing.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/roots.h"
#include "sandbox/tree/workspace/stack.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

/* Words for the real file under a mask, or NULL if the job had no way to that. An inode's number is used again. */
static char *revival_describe_mask(const struct mirror *mirror, const char *path)
{
    const char *name = path_below(path, mirror->setup.tree->layout->roots[0].path);
    struct stat status;
    if (!mirror_shares(mirror, path) || lstat(path, &status) != 0)
        return NULL;
    return string_format("%" PRIu64 " %" PRId64 " %s", (uint64_t)status.st_ino,
                         S_ISDIR(status.st_mode) ? 0 : status_changed_ns(&status), name ? name : path);
}

bool revival_prepare(struct mirror *mirror, const struct overlay *overlay, const struct plan *plan, struct error *err)
{
    AUTO_STRINGS struct strings masks = {0};
    if (mirror->setup.planning || !mirror->draft)
        return true;
    for (const struct step *step = plan->steps; step != END_OF(plan->steps, plan->step_count); step++) {
        bool masking = step->kind == STEP_MASK_FILE || step->kind == STEP_MASK_FOLDER;
        char *words = masking ? revival_describe_mask(mirror, step->path) : NULL;
        if (words)
            strings_take(&masks, words);
    }
    return repository_preserve(overlay->git, overlay->layers, err) &&
           (joblog_begin(mirror, overlay->layers, &masks) ||
            error_errno(err, "cannot write the job's log in %s", mirror->setup.scratch));
}

/* Such a file got no mask. Had the draft uncovered it, the job's next inspection would have ended its log. */
static bool revival_is_covered(const struct tree *tree, const char *path)
{
    const char *name = path_below(path, tree->layout->roots[0].path);
    const struct stack view = stack_of(&tree->view.layout.roots[0]);
    AUTO_STACK struct stack parent = STACK_EMPTY;
    const char *leaf;
    struct stat status;
    if (!name)
        return false;
    int level = stack_open_parent(&parent, &view, name, &leaf) ? stack_find(&parent, leaf, &status) : -1;
    return level < 0 ? errno == ENOENT || errno == ENOTDIR : level != STACK_REAL && !S_ISDIR(status.st_mode);
}

/* This stands in for the job's last inspection, unless it had one. It cannot tell a path that came after its death. */
static bool revival_check_masks(struct mirror *mirror, const struct strings *masks, struct error *err)
{
    AUTO_STRINGS struct strings paths = {0};
    /* Whatever the cause, it is not the job's doing. */
    if (!scans_masked(masks_scans(mirror->setup.tree), &(struct underlay){0}, &paths, err)) {
        err->kind = ERROR_FAILED;
        return false;
    }
    for (size_t i = 0; !mirror->collecting_ns && i < paths.count; i++) {
        AUTO_FREE char *words = revival_describe_mask(mirror, paths.items[i]);
        if (words && !strings_contain(masks, words) && !revival_is_covered(mirror->setup.tree, paths.items[i]))
            return error_set(err, ERROR_DENIED, "the protected path %.300s may have come within its reach",
                             paths.items[i]);
    }
    return true;
}

static bool revival_enter_draft(struct tree *tree, const char *id, struct error *err)
{
    shelf_upkeep_follow(tree, NULL, id);
    drafting_close(tree->draft);
    drafting_enter(tree, drafting_open(tree, id));
    return tree->draft ? drafting_refresh(tree, err) : error_set(err, ERROR_FAILED, "its log is damaged");
}

bool revival_open(struct revived *revived, const struct mirror_setup *setup, const char *log, struct error *err)
{
    CLEANUP(joblog_facts_free) struct joblog_facts facts = {0};
    struct mirror *mirror = revived->mirror = mirror_new(setup);
    bool loaded = joblog_load(mirror, &facts, log, err);
    revived->job = mirror->setup.job;
    for (size_t i = 0; loaded && i < facts.layers.count; i++)
        revived->overlay.layers[i] = string_copy(facts.layers.items[i]);
    mirror->built = mirror->started = true;
    if (!loaded || !revival_enter_draft(setup->tree, mirror->draft, err))
        return false;
    if (!mirror_open_folders(mirror))
        return error_errno(err, "cannot open %s", mirror->folder);
    sharing_begin(mirror);
    return revival_check_masks(mirror, &facts.masks, err) &&
           repository_restore(&revived->overlay.git, setup->tree->layout, revived->overlay.layers, err);
}
