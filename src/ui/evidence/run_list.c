#include "ui/evidence/run_list.h"

#include "core/base/json.h"
#include "core/base/json_raw.h"
#include "core/decide/audit/identity.h"
#include "core/decide/audit/run_ledger.h"
#include "core/os/file.h"
#include "core/os/locks.h"
#include "core/os/path_locks.h"
#include "ui/evidence/public_key.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LOG_SUFFIX ".jsonl"

char *run_list_log_path(const struct folders *folders, const char *id)
{
    return string_format("%s/%s" LOG_SUFFIX, folders->audit, id);
}

const struct listed_run *run_list_find(const struct run_list *list, const char *id)
{
    return map_get(&list->by_id, view_of(id));
}

static struct listed_run *run_named(struct run_list *list, struct view id)
{
    void **slot = map_slot(&list->by_id, id);
    if (!*slot) {
        struct listed_run *run = memory_new(1, sizeof *run);
        run->id = view_copy(id);
        *ARRAY_PUSH(list->runs, list->count) = run; /* NOLINT(bugprone-sizeof-expression): it holds pointers */
        *slot = run;
    }
    return *slot;
}

static bool list_logs(struct run_list *list, bool to_prune, struct error *err)
{
    const char *folder = list->folders->audit;
    AUTO_STRINGS struct strings names = {0};
    struct error cause = {0};
    if (!lock_folder(&list->lock, folder, to_prune ? LOCK_KIND_SOLE : LOCK_KIND_SHARED, &cause))
        return cause.kind == ERROR_NOT_FOUND || error_set(err, cause.kind, "%s", cause.message);
    if (!fd_list(&names, list->lock, folder, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        struct view name = view_of(names.items[i]);
        if (!view_ends(name, LOG_SUFFIX))
            continue;
        struct listed_run *run = run_named(list, view_slice(name, 0, name.len - strlen(LOG_SUFFIX)));
        AUTO_FREE char *path = run_list_log_path(list->folders, run->id);
        run->on_disk = true;
        run->settled = !lock_is_held(path);
    }
    return true;
}

static bool take_entry(void *context, const struct chain *chain, struct view line, struct view type, struct error *err)
{
    AUTO_JSON cJSON *entry = NULL;
    struct run_mark mark = {0};
    if (!json_parse_object(&entry, line, NULL) || json_integer(entry, "format", 0) != RUN_LEDGER_FORMAT)
        return error_set(err, ERROR_CHECK, "its format is not %d, the only one that this Holdfast reads",
                         RUN_LEDGER_FORMAT);
    const char *id = json_string(entry, "run_id");
    if (!id || strchr(id, '/'))
        return error_set(err, ERROR_CHECK, "it does not name a run");
    struct listed_run *run = run_named(context, view_of(id));
    if (digest_parse(&mark.head, json_string(entry, "head")))
        mark.records = (uint64_t)json_integer(entry, "records", 0);
    run->ledger_line = chain->records;
    if (json_raw_is(type, "start")) {
        run->start = mark;
    } else if (json_raw_is(type, "end")) {
        run->end = mark;
    } else if (json_raw_is(type, "prune")) {
        run->pruned = true;
        run->pruned_broken = json_is(entry, "found", "broken");
    }
    return true;
}

static bool read_ledger(struct run_list *list, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/" RUN_LEDGER_NAME, list->folders->state);
    struct error *fault = &list->fault;
    list->ledger = (struct chain){.key = list->key, .ledger = true, .visit = take_entry, .context = list};
    if (chain_add_file(&list->ledger, path, fault) || fault->kind == ERROR_NOT_FOUND || list->ledger.torn)
        return true;
    list->broken = true;
    return fault->kind == ERROR_CHECK || error_set(err, fault->kind, "%s", fault->message);
}

/* An id begins with the second in which its run began. */
static int compare_age(const void *left, const void *right)
{
    const struct listed_run *one = *(struct listed_run *const *)left;
    const struct listed_run *other = *(struct listed_run *const *)right;
    int order = strncmp(one->id, other->id, strlen("YYYYMMDD-HHMMSS"));
    if (order == 0)
        order = (one->ledger_line > other->ledger_line) - (one->ledger_line < other->ledger_line);
    return order ? order : strcmp(one->id, other->id);
}

bool run_list_load(struct run_list *list, const struct folders *folders, const struct public_key *key, bool to_prune,
                   struct error *err)
{
    struct error cause = {0};
    *list = (struct run_list){.folders = folders, .lock = -1};
    if (key)
        list->key = *key;
    /* The logs first: a run that has let go of its log has already written its last ledger line. */
    if (!list_logs(list, to_prune, err))
        return false;
    bool has_key = key || identity_public_key(&list->key, folders->state, &cause);
    if (!read_ledger(list, err))
        return false;
    if (!has_key && list->ledger.records > 0 && !identity_public_key(&list->key, folders->state, &cause))
        return error_set(err, ERROR_CHECK, "the ledger's signer is not established: %s; name the public key with --key",
                         cause.message);
    if (list->count > 1)
        qsort((void *)list->runs, list->count, sizeof(struct listed_run *), compare_age);
    return true;
}

void run_list_free(struct run_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->runs[i]->id);
        free(list->runs[i]);
    }
    free((void *)list->runs);
    map_free(&list->by_id, NULL);
    chain_free(&list->ledger);
    if (list->folders)
        fd_close(&list->lock);
    *list = (struct run_list){0};
}

struct comparison {
    const struct listed_run *run;
    chain_visitor *visit; /* the caller's */
    void *context;
};

static bool departs_from(const struct run_mark *mark, const struct chain *chain)
{
    return chain->records == mark->records && !digest_equal(&chain->head, &mark->head);
}

static bool compare_line(void *context, const struct chain *chain, struct view line, struct view type,
                         struct error *err)
{
    const struct comparison *with = context;
    if (departs_from(&with->run->start, chain) || departs_from(&with->run->end, chain))
        return error_set(err, ERROR_CHECK,
                         "its hash is not the one in the ledger: it was changed, or an earlier line was and the "
                         "hashes were recomputed");
    return !with->visit || with->visit(with->context, chain, line, type, err);
}

/* For a log whose lines all hold. */
static bool check_extent(const struct run_list *list, const struct listed_run *run, const struct chain *chain,
                         bool settled, struct error *err)
{
    uint64_t expected = run->end.records ? run->end.records : run->start.records;
    if (chain->records < expected)
        return error_set(err, ERROR_CHECK,
                         "line %" PRIu64 ": it is missing or cut short, and the ledger says that the log had %" PRIu64
                         " line%s",
                         chain->records + 1, expected, expected == 1 ? "" : "s");
    if (run->end.records && (chain->records > expected || !chain->finished))
        return error_set(err, ERROR_CHECK, "line %" PRIu64 ": the ledger says that this was the final seal", expected);
    if (run->end.records || !settled || chain->records == 0 || (run->start.records && !chain->finished))
        return true;
    const char *lacks = run->start.records ? "end" : "start";
    if (list->broken)
        return error_set(err, ERROR_CHECK, "the ledger: the run's %s is not among its good lines", lacks);
    return error_set(err, ERROR_CHECK,
                     "the ledger, line %" PRIu64 ": the run's %s is missing. The ledger was cut or replaced, unless "
                     "the disk, the power or the process failed just as that line was due",
                     list->ledger.records + 1, lacks);
}

enum run_state run_list_judge(const struct run_list *list, const struct listed_run *run, const char *path,
                              struct chain *chain, struct error *err)
{
    AUTO_FREE char *own = run_list_log_path(list->folders, run->id);
    struct comparison with = {run, chain->visit, chain->context};
    bool settled = (run->settled || run->pruned) && !lock_is_held(own);
    *chain = (struct chain){.run_id = string_copy(run->id), .key = list->key, .visit = compare_line, .context = &with};
    bool whole = chain_add_file(chain, path ? path : own, err);
    chain->visit = with.visit;
    chain->context = with.context;
    if (!whole && err->kind == ERROR_NOT_FOUND && !path && run->ledger_line) {
        error_format(err, ERROR_CHECK,
                     "line 1: the log is missing, though line %" PRIu64 " of the ledger lists the run",
                     run->ledger_line);
        return RUN_BROKEN;
    }
    if (!whole && err->kind != ERROR_CHECK)
        return RUN_UNREADABLE;
    if ((!whole && !chain->torn) || !check_extent(list, run, chain, settled, err))
        return RUN_BROKEN;
    if (chain->finished)
        return RUN_INTACT;
    return settled ? RUN_UNFINISHED : RUN_LIVE;
}
