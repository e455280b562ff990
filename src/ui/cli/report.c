#include "ui/cli/report.h"

#include "core/base/escape.h"
#include "core/decide/audit/identity.h"
#include "ui/cli/cli.h"
#include "ui/evidence/anchors.h"
#include "ui/evidence/prune.h"
#include "ui/evidence/public_key.h"
#include "ui/evidence/run_list.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

struct check {
    const struct options *options;
    const struct run_list *list;
    bool ledger_matters; /* to an operand so far */
};

/* Takes `text`, and escapes it: names and run ids come from files that anyone may have written. */
static enum status report_say(enum status status, char *text)
{
    AUTO_FREE char *owned = text;
    AUTO_BUF struct buf line = {0};
    utf8_escape(&line, view_of(owned), ESCAPE_LINE);
    buf_append_byte(&line, '\n');
    return cli_print(status, buf_view(&line));
}

/* STATUS_CHECK is the highest, so a broken chain outranks a file that could not be read. */
static enum status report_worse_status(enum status left, enum status right)
{
    return left > right ? left : right;
}

static const char *report_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static char *report_describe(const struct chain *chain)
{
    return string_format("chain ok, %" PRIu64 " record%s, %" PRIu64 " seal%s, head %s", chain->records,
                         report_plural(chain->records), chain->seals, report_plural(chain->seals),
                         chain->records ? chain->head.hex : "none");
}

static enum status say_unfinished(const char *name, const struct chain *chain, const char *meaning, enum status status)
{
    AUTO_FREE char *facts = report_describe(chain);
    return report_say(status, string_format("%s: %s; %s; no seal covers what follows line %" PRIu64 "%s", name, meaning,
                                            facts, chain->sealed, chain->torn ? ", and the last line is torn" : ""));
}

static enum status verify_run(struct check *check, const char *name, const struct listed_run *run, const char *copy)
{
    AUTO_CHAIN struct chain chain = {0};
    struct error err = {0};
    check->ledger_matters = true;
    if (run->pruned && !copy)
        return report_say(STATUS_DONE,
                          string_format("%s: pruned, as line %" PRIu64 " of the ledger records%s%s", name,
                                        run->ledger_line, run->pruned_broken ? "; it was broken by then" : "",
                                        run->on_disk ? "; a log of that name is still there, unchecked" : ""));
    switch (run_list_judge(check->list, run, copy, &chain, &err)) {
    case RUN_UNREADABLE:
        return terminal_complain(&err);
    case RUN_BROKEN:
        return report_say(STATUS_CHECK, string_format("%s: BROKEN at %s", name, err.message));
    case RUN_LIVE:
        return say_unfinished(name, &chain, "LIVE: it is still running", STATUS_DONE);
    case RUN_UNFINISHED:
        return say_unfinished(name, &chain,
                              "UNFINISHED: the log and the ledger agree that it never ended, as after a crash or a "
                              "kill, though cutting both looks the same",
                              STATUS_DONE);
    case RUN_INTACT:
        break;
    }
    AUTO_FREE char *facts = report_describe(&chain);
    return report_say(STATUS_DONE, string_format("%s: %s", name, facts));
}

/* No ledger speaks for this file, so only its final seal shows that it is whole. */
static enum status verify_alone(const struct check *check, const char *name, const char *path)
{
    AUTO_CHAIN struct chain chain = {0};
    if (check->options->key)
        chain.key = check->list->key;
    struct error err = {0};
    if (!chain_add_file(&chain, path, &err))
        return err.kind == ERROR_CHECK ? report_say(STATUS_CHECK, string_format("%s: BROKEN at %s", name, err.message))
                                       : terminal_complain(&err);
    if (!chain.finished) {
        AUTO_FREE char *meaning = string_format("INCOMPLETE at line %" PRIu64 ": the final seal is missing, and a file "
                                                "alone cannot tell a cut tail from a run that crashed or is live",
                                                chain.records + 1);
        return say_unfinished(name, &chain, meaning, STATUS_CHECK);
    }
    AUTO_FREE char *facts = report_describe(&chain);
    if (public_key_equal(&chain.key, &check->list->key))
        return report_say(STATUS_DONE, string_format("%s: %s", name, facts));
    return report_say(STATUS_DONE,
                      string_format("%s: %s; the signer is not established: anyone could have made key %s, so "
                                    "name the one that you trust with --key",
                                    name, facts, public_key_id(&chain.key).hex));
}

static enum status verify_operand(struct check *check, const char *operand)
{
    const struct listed_run *run = run_list_find(check->list, operand);
    if (run)
        return verify_run(check, operand, run, NULL);
    AUTO_FREE char *path = cli_locate(check->options, operand);
    if (!strchr(operand, '/') && access(path, F_OK) != 0) {
        struct error err = {0};
        error_format(&err, ERROR_NOT_FOUND, "%s is neither a file nor a run in %s", operand,
                     check->list->folders->audit);
        return terminal_complain(&err);
    }
    AUTO_FREE char *id = chain_run_of_file(path);
    run = id ? run_list_find(check->list, id) : NULL;
    return run && run->start.records ? verify_run(check, operand, run, path) : verify_alone(check, operand, path);
}

static enum status say_ledger_is_broken(const struct run_list *list)
{
    return report_say(STATUS_CHECK, string_format("ledger: BROKEN at %s", list->fault.message));
}

static enum status verify_all(struct check *check)
{
    const struct run_list *list = check->list;
    enum status status = STATUS_DONE;
    size_t pruned = 0;
    if (list->broken)
        status = say_ledger_is_broken(list);
    else if (list->count == 0)
        return report_say(STATUS_DONE, string_format("There are no runs in %s.", list->folders->audit));
    for (size_t i = 0; i < list->count; i++) {
        const struct listed_run *run = list->runs[i];
        pruned += run->pruned;
        if (!run->pruned || run->pruned_broken || run->on_disk)
            status = report_worse_status(status, verify_run(check, run->id, run, NULL));
    }
    if (list->broken || list->ledger.records == 0)
        return status;
    return report_worse_status(
        status, report_say(STATUS_DONE, string_format("ledger: %" PRIu64 " signed line%s, %zu run%s pruned, key %s%s",
                                                      list->ledger.records, report_plural(list->ledger.records), pruned,
                                                      report_plural(pruned), public_key_id(&list->key).hex,
                                                      list->ledger.torn ? "; a torn line follows them" : "")));
}

static enum status report_compare(const struct anchors *anchors, const char *name, const char *id, const char *path,
                                  enum status if_none)
{
    const struct anchored_run *run = anchors_find(anchors, id);
    struct error err = {0};
    if (!run)
        return report_say(if_none, string_format("%s: NOT ANCHORED: the file has no seal of it", name));
    if (!anchors_compare(run, path, &err))
        return err.kind == ERROR_CHECK ? report_say(STATUS_CHECK, string_format("%s: BROKEN at %s", name, err.message))
                                       : terminal_complain(&err);
    return report_say(STATUS_DONE,
                      string_format("%s: %zu seal%s the anchors, up to line %" PRIu64, name, run->count,
                                    run->count == 1 ? " matches" : "s match", run->seals[run->count - 1].seq + 1));
}

static enum status anchor_run(const struct check *check, const struct anchors *anchors, const char *id,
                              enum status if_none)
{
    const struct listed_run *run = run_list_find(check->list, id);
    if (!run)
        return report_say(STATUS_CHECK,
                          string_format("%s: MISSING: a seal of it was kept, but it is neither on disk nor in "
                                        "the ledger",
                                        id));
    if (run->pruned)
        return report_say(STATUS_DONE, string_format("%s: anchors not compared, because it was pruned", id));
    AUTO_FREE char *path = run_list_log_path(check->list->folders, id);
    return report_compare(anchors, id, id, path, if_none);
}

static enum status anchor_operand(const struct check *check, const struct anchors *anchors, const char *operand)
{
    AUTO_FREE char *path = cli_locate(check->options, operand);
    if (run_list_find(check->list, operand) || (anchors_find(anchors, operand) && access(path, F_OK) != 0))
        return anchor_run(check, anchors, operand, STATUS_CHECK);
    AUTO_FREE char *id = chain_run_of_file(path);
    return report_compare(anchors, operand, id, path, STATUS_CHECK);
}

static enum status verify_anchors(const struct check *check)
{
    const struct strings *operands = &check->options->operands;
    AUTO_FREE char *path = cli_locate(check->options, check->options->anchors);
    AUTO_ANCHORS struct anchors anchors = {0};
    struct error err = {0};
    if (!anchors_load(&anchors, path, &err))
        return terminal_complain(&err);
    enum status status = STATUS_DONE;
    for (size_t i = 0; i < operands->count; i++)
        status = report_worse_status(status, anchor_operand(check, &anchors, operands->items[i]));
    if (operands->count > 0)
        return status;
    for (size_t i = 0; i < anchors.count; i++)
        status = report_worse_status(status, anchor_run(check, &anchors, anchors.runs[i]->id, STATUS_DONE));
    for (size_t i = 0; i < check->list->count; i++) {
        const struct listed_run *run = check->list->runs[i];
        if (!run->pruned && !anchors_find(&anchors, run->id))
            status = report_worse_status(status, anchor_run(check, &anchors, run->id, STATUS_DONE));
    }
    return status;
}

enum status cli_report_verify(const struct options *options)
{
    CLEANUP(folders_free) struct folders folders = {0};
    AUTO_RUN_LIST struct run_list list = {0};
    AUTO_FREE char *key_path = options->key ? cli_locate(options, options->key) : NULL;
    struct public_key key = {0};
    struct error err = {0};
    if ((key_path && !identity_read_public_key(&key, key_path, &err)) || !folders_find(&folders, &err) ||
        !run_list_load(&list, &folders, key_path ? &key : NULL, false, &err))
        return terminal_complain(&err);
    struct check check = {options, &list, false};
    enum status status = options->operands.count == 0 ? verify_all(&check) : STATUS_DONE;
    for (size_t i = 0; i < options->operands.count; i++)
        status = report_worse_status(status, verify_operand(&check, options->operands.items[i]));
    if (options->operands.count > 0 && check.ledger_matters && list.broken)
        status = say_ledger_is_broken(&list);
    return options->anchors ? report_worse_status(status, verify_anchors(&check)) : status;
}

enum status cli_report_prune(const struct options *options)
{
    CLEANUP(folders_free) struct folders folders = {0};
    AUTO_STRINGS struct strings removed = {0};
    const struct prune_choice choice = {options->before, (size_t)options->keep};
    struct error err = {0};
    if ((options->before != NULL) == (options->keep > 0)) {
        error_format(&err, ERROR_USAGE, "report prune takes either --before DATE or --keep N");
        return terminal_complain(&err);
    }
    bool done = folders_find(&folders, &err) && prune_runs(&removed, &folders, &choice, &err);
    enum status status = STATUS_DONE;
    for (size_t i = 0; i < removed.count; i++)
        status = report_worse_status(status, report_say(STATUS_DONE, string_format("%s: pruned", removed.items[i])));
    if (!done)
        return terminal_complain(&err);
    return removed.count ? status : report_say(STATUS_DONE, string_copy("There is nothing to prune."));
}
