#include "sandbox/tree/workspace/recover.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/keep.h"
#include "sandbox/tree/workspace/rollback.h"

#include <errno.h>
#include <fcntl.h>

bool recover_settle(struct ledger *ledger, struct error *err)
{
    if (ledger->phase == PHASE_BEGUN)
        return true;
    if (ledger->phase != PHASE_DONE && !keep_abandon(&ledger->steps, err))
        return false;
    if (ledger->phase == PHASE_STAGED)
        return steps_roll_back(&ledger->steps, &ledger->conflicts, err);
    return steps_clear(&ledger->steps, err);
}

static bool recover_one(const char *path, recovery_report *report, void *context, struct error *err)
{
    CLEANUP(ledger_close) struct ledger ledger = {0};
    if (!ledger_adopt(&ledger, path, err))
        return false;
    if (ledger.phase != PHASE_BEGUN) {
        if (!ledger.repaired && !recover_settle(&ledger, err))
            return false;
        if (!ledger.repaired)
            ledger_note_repair(&ledger);
        if (!report(context, &(struct recovery){ledger.phase == PHASE_DONE, ledger.change_count, ledger.conflicts}))
            return true;
    }
    ledger_remove(&ledger);
    return true;
}

/* A landing that was removing .git leaves a folder below the work tree looking like a workspace of its own. */
static bool concerns(const char *name, const char *work_tree)
{
    for (struct view folder = view_of(work_tree); folder.len; folder.len = path_parent_length(folder)) {
        AUTO_FREE char *prefix = ledger_prefix(folder);
        if (string_starts(name, prefix))
            return true;
    }
    return false;
}

bool workspace_recover(struct workspace *workspace, const char *journals, recovery_report *report, void *context,
                       struct error *err)
{
    AUTO_FD int folder = open(journals, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return errno == ENOENT || error_errno(err, "cannot open %s", journals);
    AUTO_STRINGS struct strings names = {0};
    bool sound = fd_list(&names, folder, journals, err);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(journals, names.items[i]);
        if (concerns(names.items[i], workspace->layout.roots[0].path) && !recover_one(path, report, context, err))
            sound = false;
    }
    return sound;
}
