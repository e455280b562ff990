#include "ui/evidence/prune.h"

#include "core/decide/audit/identity.h"
#include "core/decide/audit/key_files.h"
#include "core/decide/audit/run_ledger.h"
#include "core/os/file.h"
#include "ui/evidence/run_list.h"

#include <fcntl.h>
#include <string.h>

static bool is_date(struct view date)
{
    static const uint64_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    uint64_t year = 0;
    uint64_t month = 0;
    uint64_t day = 0;
    if (date.len != strlen("YYYY-MM-DD") || date.data[4] != '-' || date.data[7] != '-' ||
        !view_to_number(view_slice(date, 0, 4), &year) || !view_to_number(view_slice(date, 5, 7), &month) ||
        !view_to_number(view_from(date, 8), &day) || month < 1 || month > COUNT_OF(days))
        return false;
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return day >= 1 && day <= days[month - 1] + (month == 2 && leap);
}

/* How many of the oldest runs the choice covers. */
static size_t count_old(const struct run_list *list, const struct prune_choice *choice)
{
    size_t old = list->count;
    if (!choice->before) {
        for (size_t kept = 0; old > 0 && kept < choice->keep; old--)
            kept += !list->runs[old - 1]->pruned;
        return old;
    }
    AUTO_FREE char *day = string_format("%.4s%.2s%.2s", choice->before, choice->before + 5, choice->before + 8);
    while (old > 0 && strcmp(list->runs[old - 1]->id, day) >= 0)
        old--;
    return old;
}

/* The line says how the run was found, so that pruning does not hide a log that was changed or missing. */
static bool prune_record(const struct run_list *list, struct listed_run *run, const struct signer *signer,
                         struct error *err)
{
    static const char *const words[] = {
        [RUN_INTACT] = "intact", [RUN_UNFINISHED] = "unfinished", [RUN_BROKEN] = "broken"};
    AUTO_CHAIN struct chain chain = {0};
    enum run_state state = run_list_judge(list, run, NULL, &chain, err);
    if (state == RUN_UNREADABLE)
        return false;
    if (state == RUN_LIVE || (state == RUN_INTACT && !run->end.records))
        return true;
    const struct run_ledger_entry entry = {"prune", run->id, chain.records, chain.head, words[state]};
    run->pruned = run_ledger_append(list->folders->state, signer, &entry, err);
    return run->pruned;
}

/* The log goes last: while it is there, pruning again finishes the job. */
static bool remove_files(const struct folders *folders, const char *id, struct error *err)
{
    AUTO_FREE char *salt = string_format("%s/%s", folders->salts, id);
    AUTO_FREE char *log = run_list_log_path(folders, id);
    bool names_a_folder = strspn(id, ".") == strlen(id);
    return (names_a_folder || tree_remove(AT_FDCWD, salt, err)) && tree_remove(AT_FDCWD, log, err);
}

bool prune_runs(struct strings *removed, const struct folders *folders, const struct prune_choice *choice,
                struct error *err)
{
    AUTO_RUN_LIST struct run_list list = {0};
    AUTO_SIGNER struct signer *signer = NULL;
    AUTO_STRINGS struct strings due = {0};
    if (choice->before && !is_date(view_of(choice->before)))
        return error_set(err, ERROR_USAGE, "--before takes a date such as 2026-01-31, not \"%s\"", choice->before);
    if (!identity_open(&signer, folders->state, err) ||
        !run_list_load(&list, folders, signer_public_key(signer), true, err))
        return false;
    if (list.broken)
        return error_set(err, ERROR_CHECK, "nothing was pruned, because the ledger is broken at %s",
                         list.fault.message);
    size_t old = count_old(&list, choice);
    for (size_t i = 0; i < old; i++) {
        struct listed_run *run = list.runs[i];
        if (run->on_disk ? !run->settled : run->pruned)
            continue;
        if (!run->pruned && !prune_record(&list, run, signer, err))
            return false;
        if (run->pruned)
            strings_add(&due, run->id);
    }
    if (due.count > 0 && !run_ledger_sync(folders->state, err))
        return false;
    for (size_t i = 0; i < due.count; i++) {
        if (!remove_files(folders, due.items[i], err))
            return false;
        strings_add(removed, due.items[i]);
    }
    return true;
}
