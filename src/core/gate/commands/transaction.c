#include "core/gate/commands/transaction.h"

#include "core/decide/policy/venv.h"
#include "core/gate/commands/clashes.h"
#include "core/gate/commands/renames.h"
#include "core/gate/draft.h"
#include "core/gate/files/git_changes.h"
#include "core/gate/files/landing.h"
#include "core/gate/state.h"
#include "core/gate/undo/undo_land.h"
#include "core/os/source.h"

static void drop_refreshed_index(struct run *run, struct changes *changes)
{
    AUTO_FREE bool *refreshed = memory_new(changes->count + 1, sizeof *refreshed);
    for (size_t i = 0; i < changes->count; i++)
        refreshed[i] = git_index_is_refreshed(run, &changes->items[i]);
    changes_drop(changes, refreshed);
}

/* A rebase's todo and packed-refs are judged by what they hold. What was judged is then what lands. */
static void load_if_judged_by_content(const struct run *run, struct change *change)
{
    const char *name = change->place.name;
    struct error err;
    bool candidate = view_ends(view_of(name), "todo") || view_ends(view_of(name), "/packed-refs");
    if (!candidate || !change->source || change->after.kind != NODE_FILE ||
        path_classify(&run->rules, name, false, NULL) != PATH_GUARDED)
        return;
    if (!change_load(&change->content, change, WORKSPACE_MAX_FILE, &err)) {
        buf_free(&change->content);
        return;
    }
    string_replace(&change->source, NULL);
    change->source_movable = false;
    change->exact_mode = true;
}

/* A model that rewrites a file from what it was shown writes the mask where the value was. */
static bool keeps_secrets(struct run *run, const struct change *change, struct error *err)
{
    if (!run_secrets(run)->count || change->before.kind != NODE_FILE || change->after.kind != NODE_FILE ||
        change->after.size > WORKSPACE_MAX_FILE)
        return true;
    AUTO_BUF struct buf after = {0};
    if (!change_load(&after, change, WORKSPACE_MAX_FILE, err))
        return false;
    if (!secrets_has_mask(run_secrets(run), buf_view(&after)))
        return true;
    struct reading reading = {0};
    bool known = run->parts->workspace->read(run->workspace, &reading, &change->place, 1, &run->rules, err);
    AUTO_BUF struct buf before = reading.bytes;
    const char *mask = known ? secrets_find_lost(run_secrets(run), buf_view(&before), buf_view(&after)) : NULL;
    if (mask)
        return error_set(err, ERROR_INVALID,
                         "%s would get the text %s in place of the secret that it stands for; leave that value as it "
                         "is, or use edit_file",
                         change->place.name, mask);
    return known;
}

static bool prepare(struct run *run, struct changes *changes, struct error *err)
{
    venv_mark_stock(changes);
    renames_carry_attributes(run, changes);
    for (size_t i = 0; i < changes->count; i++) {
        load_if_judged_by_content(run, &changes->items[i]);
        if (!keeps_secrets(run, &changes->items[i], err))
            return false;
    }
    return true;
}

static void end(struct settlement *settlement, const struct error *refusal)
{
    struct run *run = settlement->command->run;
    if (refusal)
        error_format(&settlement->refusal, refusal->kind, "the command's changes were all discarded: %s",
                     refusal->message);
    settlement->discarded |= refusal != NULL;
    if (settlement->discarded && settlement->sent.len)
        events_notice(run_events(run), "warning",
                      "The command's changes were discarded, but it had already sent data to %s.",
                      buf_string(&settlement->sent));
    settlement->settled(settlement->context);
}

static void on_landed(void *context, const struct changes *changes, const struct error *failure)
{
    (void)changes;
    end(context, failure);
}

/* For changes that never became an action. */
static void announce_discarded(const struct settlement *settlement, const struct error *why)
{
    cJSON *event = event_new(EVENT_LANDING);
    json_set_integer(event, "parent", settlement->command->number);
    json_set_bool(event, "landed", false);
    message_set_error(event, why);
    events_emit(run_events(settlement->command->run), event, VIEW(""));
}

static void refuse(struct settlement *settlement, const struct error *why)
{
    if (why->kind == ERROR_DENIED) {
        struct ruling rule;
        ruling_set(&rule, "built-in", "a command changed a protected path");
        cJSON *event = events_violation(run_events(settlement->command->run), "write", &rule, why->message);
        json_set_integer(event, "action", settlement->command->number);
        events_emit(run_events(settlement->command->run), event, VIEW(""));
    }
    announce_discarded(settlement, why);
    end(settlement, why);
}

/* Nobody refused these: they were never meant to land. */
static void throw_away(struct settlement *settlement, enum error_kind kind, const char *because)
{
    struct error why;
    error_format(&why, kind, "%s", because);
    buf_format(&settlement->words, "Its changes were thrown away, because %s. ", because);
    announce_discarded(settlement, &why);
    settlement->discarded = true;
    end(settlement, NULL);
}

static void propose(struct settlement *settlement, struct changes *changes)
{
    struct action *command = settlement->command;
    struct run *run = command->run;
    const struct landing_origin origin = {.origin = command->origin,
                                          .command = command,
                                          .sent = buf_view(&settlement->sent),
                                          .words = &settlement->words};
    struct error err;
    if (!run->parts->workspace->check(run->workspace, &err) ||
        !clashes_resolve(command, changes, &settlement->words, &err) || !prepare(run, changes, &err))
        refuse(settlement, &err);
    else if (changes->count)
        landing_submit(run, changes, &origin, on_landed, settlement);
    else
        end(settlement, NULL);
}

static void transaction_on_handover(void *context, struct message *reply, const struct error *failure)
{
    struct settlement *settlement = context;
    struct run *run = settlement->command->run;
    struct harvested harvested = {0};
    if (failure)
        harvested.unlandable = *failure;
    else if (settlement->unwanted && !settlement->direct)
        error_format(&harvested.unlandable, ERROR_INTERRUPTED, "the command was interrupted");
    else if (settlement->killed && !settlement->direct)
        error_format(&harvested.unlandable, ERROR_FAILED,
                     "the sandbox was killed, so its processes may still be writing");
    else
        run->parts->harvest(&harvested, settlement->direct, buf_view(&reply->body), run->layout);
    AUTO_CHANGES struct changes changes = harvested.changes;
    if (settlement->direct) {
        if (failure)
            events_notice(run_events(run), "warning", "What the command changed is unknown: %s", failure->message);
        /* A job or a server belongs to no step. */
        if (!settlement->lasting)
            undo_note_direct(run, settlement->command->origin.step, &changes);
        landing_record_direct(run, settlement->command->number, &changes);
        settlement->settled(settlement->context);
        return;
    }
    if (harvested.left_out[0]) {
        buf_format(&settlement->words, "Left out: %s. ", harvested.left_out);
        events_notice(run_events(run), "warning", "Left out of the command's changes: %s", harvested.left_out);
    }
    drop_refreshed_index(run, &changes);
    struct error err = harvested.unlandable;
    if (!changes.count && !err.message[0])
        end(settlement, NULL);
    else if (settlement->interrupted)
        throw_away(settlement, ERROR_INTERRUPTED, "the command was interrupted");
    else if (settlement->planning || run_mode(run) == MODE_PLAN)
        throw_away(settlement, ERROR_USAGE, "nothing lands in plan mode");
    else if (err.message[0])
        refuse(settlement, &err);
    else
        propose(settlement, &changes);
}

void transaction_settle(struct settlement *settlement)
{
    static const struct order_handlers handlers = {.done = transaction_on_handover};
    const struct action *command = settlement->command;
    worker_order(draft_worker(run_parts(command->run)->draft), command->permit, message_new("handover"), VIEW(""),
                 &handlers, settlement);
}
