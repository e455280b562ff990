#include "sandbox/tree/draft/export.h"

#include "core/os/file.h"
#include "sandbox/tree/changes/git_changes.h"
#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/draft/catch_up.h"
#include "sandbox/tree/draft/selection.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/git_config.h"
#include "sandbox/tree/workspace/read.h"

#include <fcntl.h>

/* All of it waits in memory until the client has read it. */
#define MAX_EXPORTED MIB(512)
#define PIECE MIB(1)

/* A binary patch names the old content by its id in the repository. */
static bool export_repository_uses_sha256(const struct layout *layout)
{
    for (size_t i = 0; layout->repository && i < layout->root_count; i++) {
        AUTO_FREE char *path = string_format("%s%s/config", layout->roots[i].path, i ? "" : "/.git");
        AUTO_BUF struct buf text = {0};
        AUTO_GIT_CONFIG struct git_config config =
            git_config_of(file_read(&text, path, MIB(1), NULL) ? buf_view(&text) : VIEW(""));
        while (git_config_next(&config))
            if (git_config_is(&config, "extensions", "objectFormat"))
                return view_is_caseless(buf_view(&config.value), "sha256");
    }
    return false;
}

static bool export_has_content(const struct node *node)
{
    return node->kind == NODE_FILE || node->kind == NODE_LINK;
}

/* That is the real file, unless the draft is paused. The ordinary read comes before that of a large file, since it
 * refuses a hard link to a withheld one. */
static bool export_read_base(struct buf *out, struct tree *tree, const struct change *change, struct error *err)
{
    const char *name = change->place.name;
    const struct place place = drafting_place(name, false);
    const struct draft_path *path = manifest_find(&tree->draft->manifest, view_of(name));
    if (tree->draft->paused && path && path->held.kind == HELD_SOURCE && drafting_load_base(out, tree, path))
        return true;
    struct reading reading = {0};
    bool read = workspace_read(tree->workspace, &reading, &place, 1, &tree->rules, err);
    *out = reading.bytes;
    if (read && !reading.node.digest.hex[0]) {
        buf_truncate(out, 0);
        AUTO_FD int fd = beneath_open(tree->layout->roots[0].fd, name, O_RDONLY | O_NONBLOCK);
        read = fd >= 0 ? fd_read_all(out, fd, MAX_EXPORTED, name, err) : error_errno(err, "cannot read %s", name);
    }
    struct digest found = digest_of(buf_view(out));
    return read && (!change->before.digest.hex[0] || digest_equal(&found, &change->before.digest) ||
                    error_set(err, ERROR_STALE, "%s has just changed, so the patch is not whole; try again", name));
}

static bool export_send(struct tree *tree, struct task *task, const struct change *change, bool sha256,
                        struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    if (export_has_content(&change->before) && !export_read_base(&bytes, tree, change, err))
        return false;
    size_t split = bytes.len;
    if (export_has_content(&change->after) && !change_load(&bytes, change, MAX_EXPORTED, err))
        return false;
    struct view rest = buf_view(&bytes);
    for (; rest.len > PIECE; rest = view_from(rest, PIECE))
        task_report(task, message_new("draft_file"), view_slice(rest, 0, PIECE));
    cJSON *report = message_new("draft_file");
    change_describe(report, change);
    json_set_integer(report, "split", (int64_t)split);
    json_set_bool(report, "sha256_ids", sha256);
    task_report(task, report, rest);
    return true;
}

/* Why a patch cannot or may not hold this change, or NULL. */
static const char *export_find_obstacle(struct tree *tree, const struct change *change)
{
    const struct place *place = &change->place;
    (void)workspace_learn_tracked(tree->workspace, place->name);
    enum path_class class = path_classify_change(&tree->rules, change, NULL);
    if (class == PATH_DENIED || class == PATH_SEALED ||
        (change->before.kind != NODE_ABSENT &&
         !workspace_may_read(tree->workspace, &tree->rules, place->name, place->folder)))
        return "it is denied, read-only or hidden, so it cannot land either";
    const struct draft_path *path = manifest_find(&tree->draft->manifest, view_of(place->name));
    if (!export_has_content(&change->before) && !export_has_content(&change->after))
        return path && drafting_shows(path) ? "a patch cannot hold a change to a folder alone" : "";
    bool same = change->before.kind == NODE_FILE && node_same_content(&change->before, &change->after) &&
                !((change->before.mode ^ change->after.mode) & S_IXUSR);
    return same ? "of a file's mode, a patch holds only whether it is executable" : NULL;
}

static bool export_send_all(struct tree *tree, struct task *task, const struct changes *changes, struct error *err)
{
    bool sha256 = export_repository_uses_sha256(tree->layout);
    uint64_t total = 0;
    for (size_t i = 0; i < changes->count; i++)
        total += (export_has_content(&changes->items[i].before) ? changes->items[i].before.size : 0) +
                 (export_has_content(&changes->items[i].after) ? changes->items[i].after.size : 0);
    if (total > MAX_EXPORTED)
        return error_set(err, ERROR_LIMIT, "the files hold more than %zu MiB; ask for some of them with --only",
                         MAX_EXPORTED >> 20);
    for (const struct change *change = changes->items; change != END_OF(changes->items, changes->count); change++) {
        const char *obstacle = change->place.root || git_owns(change) ? "" : export_find_obstacle(tree, change);
        if (obstacle && *obstacle)
            report_notice(task, "warning", "%.300s is not in the patch: %s.", change->place.name, obstacle);
        if (!obstacle && !export_send(tree, task, change, sha256, err))
            return false;
    }
    return true;
}

bool export_report(struct tree *tree, struct task *task, const cJSON *op, struct error *err)
{
    AUTO_CHANGES struct changes changes = {0};
    AUTO_STRINGS struct strings remarks = {0};
    if (!catch_up(tree, CATCH_UP_TO_READ, err))
        return false;
    /* To merge it with this branch would change the draft, which a look at it must not do. */
    if (tree->draft->paused)
        report_notice(task, "warning", "The patch is for another branch: %s.", tree->draft->paused);
    if (!drafting_lock(tree, false, err))
        return false;
    bool sent =
        selection_make(&changes, &remarks, tree, op, MODE_DRAFT, err) && export_send_all(tree, task, &changes, err);
    drafting_unlock(tree);
    for (size_t i = 0; sent && i < remarks.count; i++)
        report_notice(task, "warning", "Not in the patch: %s", remarks.items[i]);
    return sent;
}
