#include "sandbox/tree/workspace/aliases.h"

#include "core/decide/policy/paths.h"
#include "core/os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

void aliases_free(struct aliases *aliases)
{
    traversal_release(&aliases->tree);
    map_free(&aliases->unreadable, NULL);
}

/* A command could have locked one of the user's own folders, or buried it, to defeat the scan. It could do neither to
 * another user's, and those are common: a container's data folder. */
static bool may_hide_a_name(const struct traversal_entry *entry)
{
    struct stat status;
    if (errno != EACCES)
        return errno != ENOENT;
    return fstatat(entry->folder, entry->leaf, &status, AT_SYMLINK_NOFOLLOW) != 0 || status.st_uid == geteuid();
}

static void note_unreadable(struct aliases *aliases, const struct traversal_entry *entry)
{
    struct stat status;
    if (fstatat(entry->folder, entry->leaf, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        aliases->blind |= errno != ENOENT;
    } else if (status.st_nlink > 1) {
        const uint64_t key[] = {(uint64_t)status.st_dev, status.st_ino};
        (void)map_slot(&aliases->unreadable, (struct view){(const char *)key, sizeof key});
    }
}

bool aliases_advance(struct aliases *aliases)
{
    struct traversal_entry entry;
    if (!traversal_next(&aliases->tree, &entry)) {
        if (aliases->roots_started == aliases->workspace->layout.root_count)
            return false;
        const struct root *root = &aliases->workspace->layout.roots[aliases->roots_started++];
        aliases->blind |= !traversal_start(&aliases->tree, root, "", root->prefix);
    } else if (entry.kind == NODE_FOLDER) {
        aliases->blind |= !traversal_enter(&aliases->tree, &entry) && may_hide_a_name(&entry);
    } else if (entry.kind == NODE_FILE && !workspace_may_read(aliases->workspace, aliases->rules, entry.name, false)) {
        note_unreadable(aliases, &entry);
    }
    return true;
}

bool aliases_cover(const struct aliases *aliases, const struct stat *status)
{
    const uint64_t key[] = {(uint64_t)status->st_dev, status->st_ino};
    return aliases->blind || map_has(&aliases->unreadable, (struct view){(const char *)key, sizeof key});
}

bool aliases_permit(struct workspace *workspace, const struct path_rules *rules, const struct stat *status,
                    const char *name, int64_t patience_ms, struct error *err)
{
    if (status->st_nlink <= 1)
        return true;
    CLEANUP(aliases_free) struct aliases aliases = {.workspace = workspace, .rules = rules};
    for (int64_t end = clock_steady_ms() + patience_ms; aliases_advance(&aliases);)
        if (clock_steady_ms() >= end)
            return error_set(err, ERROR_LIMIT,
                             "%s is a hard link, and checking its other names took too long in a workspace this large; "
                             "try again, or use search_text on it",
                             name);
    if (aliases.blind)
        return error_set(err, ERROR_DENIED,
                         "%s is a hard link, and its other names cannot be checked while a folder of the workspace is "
                         "unreadable or more than %d levels deep",
                         name, TRAVERSAL_MAX_DEPTH);
    return !aliases_cover(&aliases, status) ||
           error_set(err, ERROR_DENIED, "%s is a hard link to a file that may not be read", name);
}
