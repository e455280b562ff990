#include "sandbox/tree/workspace/recover.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/keep.h"
#include "sandbox/tree/workspace/rollback.h"

#include <errno.h>
#include <fcntl.h>

static bool recover_empty_spares(struct landing_journal *journal, struct error *err)
{
    if (journal->phase == PHASE_BEGUN)
        return true;
    if (journal->phase != PHASE_DONE && !keep_abandon(&journal->steps, err))
        return false;
    if (journal->phase == PHASE_STAGED)
        return steps_roll_back(&journal->steps, &journal->conflicts, err);
    return steps_clear(&journal->steps, err);
}

bool recover_settle(struct landing_journal *journal, struct error *err)
{
    if (!recover_empty_spares(journal, err))
        return false;
    staging_tidy(&journal->steps.staging, journal->steps.token);
    return true;
}

static bool recover_one(const char *path, recovery_report *report, void *context, struct error *err)
{
    CLEANUP(landing_journal_close) struct landing_journal journal = {0};
    if (!landing_journal_adopt(&journal, path, err))
        return false;
    if (journal.phase != PHASE_BEGUN) {
        if (!journal.repaired && !recover_settle(&journal, err))
            return false;
        if (!journal.repaired)
            landing_journal_note_repair(&journal);
        if (!report(context, &(struct recovery){journal.phase == PHASE_DONE, journal.change_count, journal.conflicts,
                                                journal.steps.token}))
            return true;
    }
    landing_journal_remove(&journal);
    return true;
}

/* A landing that was removing .git leaves a folder below the work tree looking like a workspace of its own. */
static bool recover_concerns_tree(const char *name, const char *work_tree)
{
    for (struct view folder = view_of(work_tree); folder.len; folder.len = path_parent_length(folder)) {
        AUTO_FREE char *prefix = landing_journal_prefix(folder);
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
        if (recover_concerns_tree(names.items[i], workspace->layout.roots[0].path) &&
            !recover_one(path, report, context, err))
            sound = false;
    }
    return sound;
}
