#include "sandbox/tree/undo/undo_choice.h"

#include "core/os/clock.h"

#include <string.h>

struct choice {
    const cJSON *order;
    const cJSON *past;  /* what the gate knows of the conversation */
    const cJSON *first; /* the step that a rewind goes back to, which leads to the later ones; or NULL */
    struct undo_record *record;
    uint64_t steps; /* how many to undo, or 0 for this conversation's from `first` on */
    bool anybodys;  /* the steps are the workspace's last, whoever made them */
    bool unlanded;  /* only what is in the draft counts */
    bool direct;
};

static bool choice_is_work(const struct undo_record *record)
{
    return record->kind == UNDO_CHANGE || record->kind == UNDO_DIRECT;
}

/* Whether the record was made in an earlier part of this conversation. */
static bool choice_is_past(const struct choice *choice, const struct undo_record *record)
{
    struct timestamp made = clock_timestamp(record->made_ms);
    const cJSON *span;
    cJSON_ArrayForEach(span, json_array(choice->past, "spans")) {
        if (json_is(span, "run", record->run) && strcmp(made.text, json_text(span, "from")) >= 0 &&
            (!json_string(span, "to") || strcmp(made.text, json_text(span, "to")) <= 0))
            return true;
    }
    return false;
}

/* The same, and its step is the turn that a rewind goes back to, or began after that. */
static bool choice_is_past_and_since(const struct choice *choice, const struct undo_record *record)
{
    const char *began = json_text(choice->first, "began");
    return *began && strcmp(clock_timestamp(record->began_ms).text, began) >= 0 && choice_is_past(choice, record);
}

static bool choice_is_ours(const struct choice *choice, const struct undo_record *record)
{
    return choice->anybodys || choice_is_past(choice, record) ||
           (json_is(choice->order, "run", record->run) &&
            record->step > json_integer(choice->past, "earlier_steps", 0));
}

static bool choice_is_since(const struct choice *choice, const struct undo_record *record)
{
    return (json_is(choice->order, "run", record->run) &&
            record->step >= json_integer(choice->order, "first_step", 0)) ||
           choice_is_past_and_since(choice, record);
}

/* Pruning drops the oldest steps, so the first one that a rewind needs speaks for all: the first of this run that
 * changed files, and the first change of an earlier part. */
static bool choice_check_kept(const struct choice *choice, const struct undo_log *log, struct error *err)
{
    int64_t needed_step = 0;
    const char *changed = "";
    for (const cJSON *step = choice->first; step; step = step->next) {
        if (!needed_step && json_true(step, "undoable"))
            needed_step = json_integer(step, "number", 0);
        if (!*changed)
            changed = json_text(step, "changed");
    }
    const char *began = json_text(choice->first, "began");
    bool forgotten = *began ? strcmp(clock_timestamp(log->forgotten_ms).text, began) >= 0
                            : log->forgotten_ms >= json_integer(choice->first, "began_ms", 0);
    bool step_is_kept = !needed_step;
    bool past_is_kept = !*changed;
    for (size_t at = 0; at < log->count; at++) {
        const struct undo_record *record = &log->records[at];
        if (record->draft)
            continue;
        step_is_kept |= record->step == needed_step && json_is(choice->order, "run", record->run);
        past_is_kept |=
            choice_is_past_and_since(choice, record) && strcmp(clock_timestamp(record->time_ms).text, changed) <= 0;
    }
    return (step_is_kept && past_is_kept && !forgotten) ||
           error_set(err, ERROR_NOT_FOUND,
                     "the files cannot go back that far: their copies were dropped (undo.maxBytes, undo.days)");
}

/* Steps are ordered by when they began, even if a slow command from before one landed later. Between the workspace's
 * runs, and between a draft and its landing, it is the last change that counts. */
static bool choice_began_later(const struct choice *choice, const struct undo_record *record,
                               const struct undo_record *other)
{
    if (choice->anybodys && other->whole && record->whole != other->whole)
        return false;
    if (string_equal(record->run, other->run))
        return record->step > other->step;
    return !choice->anybodys && record->began_ms > other->began_ms;
}

/* A record of the newest step that is still `open`. */
static const struct undo_record *choice_find_newest_step(const struct choice *choice, const struct undo_log *log,
                                                         const bool *open)
{
    const struct undo_record *newest = NULL;
    for (size_t i = log->count; i-- > 0;)
        if (open[i] && (!newest || choice_began_later(choice, &log->records[i], newest)))
            newest = &log->records[i];
    return newest;
}

/* Whether some of a step has landed, and a draft has no more of it than output. */
static bool choice_has_landed(const struct undo_log *log, const struct undo_record *step)
{
    bool landed = false;
    for (const struct undo_record *record = log->records; record != END_OF(log->records, log->count); record++) {
        if (!record->standing || !undo_is_same_step(record, step))
            continue;
        if (record->holds_source)
            return false;
        landed |= !record->draft;
    }
    return landed;
}

static void choice_take(struct choice *choice, const struct undo_log *log, bool *open, size_t index)
{
    open[index] = false;
    strings_add(&choice->record->reverts, log->records[index].id);
    choice->direct |= log->records[index].kind == UNDO_DIRECT;
}

/* Without `left_out`, source of the step that has not landed stays in its draft. */
static void choice_take_step(struct choice *choice, const struct undo_log *log, bool *open,
                             const struct undo_record *step, bool left_out)
{
    bool drafted = left_out || choice_has_landed(log, step);
    for (size_t i = 0; i < log->count; i++)
        if (open[i] && undo_is_same_step(&log->records[i], step) && (drafted || !log->records[i].draft))
            choice_take(choice, log, open, i);
}

/* Whether a later step that is being taken back landed along with this one, which had nothing left to land. Its files
 * would otherwise come back in the draft. */
static bool choice_landed_as_nothing(const struct choice *choice, const struct undo_log *log, size_t index)
{
    const struct undo_record *step = &log->records[index];
    for (const struct undo_record *later = step + 1; later != END_OF(log->records, log->count); later++)
        if (step->cancelled && step->landing && later->landing == step->landing &&
            string_equal(later->draft, step->draft) && strings_contain(&choice->record->reverts, later->id))
            return true;
    return false;
}

/* Takes the steps that landed together with `newest`. Returns how many there are, and sets `*oldest`. */
static size_t choice_take_landing(struct choice *choice, const struct undo_log *log, bool *open,
                                  const struct undo_record *newest, const char **oldest)
{
    size_t count = 0;
    for (size_t i = log->count; i-- > 0;) {
        if (!open[i] || (log->records[i].whole != newest->whole && !choice_landed_as_nothing(choice, log, i)))
            continue;
        choice_take_step(choice, log, open, &log->records[i], log->records[i].draft != NULL);
        *oldest = log->records[i].label;
        count++;
    }
    return count;
}

static bool choice_is_open(const struct choice *choice, const struct undo_log *log, const struct undo_record *record)
{
    if (choice->unlanded)
        return record->draft && !choice_has_landed(log, record);
    return choice->steps ? choice_is_ours(choice, record) : choice_is_since(choice, record);
}

static bool choice_is_last_turn(const struct choice *choice, const struct undo_record *record)
{
    return json_is(choice->order, "run", record->run) && record->step == json_integer(choice->order, "turn_step", -1);
}

static bool choice_turn_remains(const struct choice *choice, const struct undo_log *log, const bool *open)
{
    for (size_t i = 0; choice->unlanded && i < log->count; i++)
        if (open[i] && choice_is_last_turn(choice, &log->records[i]))
            return true;
    return false;
}

/* Taking a turn back from the draft also takes the output that the person has built on it, but never their source. */
static void choice_spare_later_source(const struct choice *choice, const struct undo_log *log, bool *open)
{
    if (!choice_turn_remains(choice, log, open))
        return;
    for (size_t i = 0; i < log->count; i++)
        open[i] &= choice_is_last_turn(choice, &log->records[i]) || !log->records[i].holds_source;
}

static bool choice_find_undone(struct choice *choice, const struct undo_log *log, struct error *err)
{
    if (!choice->steps && !choice_check_kept(choice, log, err))
        return false;
    AUTO_FREE bool *open = memory_new(log->count + 1, sizeof *open);
    bool of_others = false;
    for (size_t i = 0; i < log->count; i++) {
        const struct undo_record *record = &log->records[i];
        bool standing = record->standing && choice_is_work(record) && !record->part_count;
        open[i] = standing && choice_is_open(choice, log, record);
        of_others |= standing && !open[i];
    }
    choice_spare_later_source(choice, log, open);
    size_t count = 0;
    size_t steps = 0;
    const char *oldest = NULL;
    for (const struct undo_record *newest;
         (!choice->steps || count < choice->steps || choice_turn_remains(choice, log, open)) &&
         (newest = choice_find_newest_step(choice, log, open));
         count++) {
        if (choice->anybodys && newest->whole) {
            steps += choice_take_landing(choice, log, open, newest, &oldest);
            continue;
        }
        choice_take_step(choice, log, open, newest, true);
        oldest = newest->label;
        steps++;
    }
    if (!oldest && choice->unlanded)
        return error_set(err, ERROR_NOT_FOUND,
                         "the draft holds no step to take back; /undo also reaches those that have landed");
    if (!oldest)
        return !choice->steps ||
               error_set(err, ERROR_NOT_FOUND, "there is nothing to undo in this %s",
                         of_others ? "conversation; /undo any takes back the workspace's last step, whoever made it"
                                   : "workspace");
    if (count < choice->steps)
        return error_set(err, ERROR_USAGE, "only %zu %s can be undone, so nothing was changed", count,
                         count == 1 ? "step" : "steps");
    choice->record->label =
        steps == 1 ? string_format("\"%s\"", oldest) : string_format("%zu steps, from \"%s\" on", steps, oldest);
    return true;
}

/* An undo by `holdfast undo` is anybody's to redo, until anybody changes the workspace. */
static bool choice_find_redone(struct choice *choice, const struct undo_log *log, struct error *err)
{
    bool changed_by_others = false;
    for (size_t i = log->count; i-- > 0;) {
        const struct undo_record *record = &log->records[i];
        bool ours = choice_is_ours(choice, record);
        if (record->landed && choice_is_work(record) && ours)
            break;
        changed_by_others |= record->landed && choice_is_work(record);
        if (record->standing && record->kind == UNDO_UNDO &&
            (ours || (!record->in_conversation && !changed_by_others))) {
            for (size_t at = 0; at <= i; at++)
                if (log->records[at].standing && undo_is_same_step(&log->records[at], record))
                    strings_add(&choice->record->reverts, log->records[at].id);
            choice->record->label = string_copy(record->label);
            return true;
        }
    }
    return error_set(err, ERROR_NOT_FOUND, "there is nothing to redo: no undo came after the last change");
}

/* `holdfast undo` has no conversation, so its steps are anybody's. */
static bool choice_parse_steps(struct choice *choice, struct error *err)
{
    const char *argument = json_string(json_get(choice->order, "op"), "argument");
    struct view number = view_of(argument);
    bool headless = json_true(choice->order, "headless");
    bool any = !headless && (view_is(number, "any") || view_starts(number, "any "));
    if (any)
        number = view_trim(view_from(number, VIEW("any").len));
    choice->anybodys = any || headless;
    choice->unlanded = json_true(json_get(choice->order, "op"), "unlanded");
    choice->steps = 1;
    return !argument || (any && !number.len) || (view_to_number(number, &choice->steps) && choice->steps > 0) ||
           error_set(err, ERROR_USAGE, "undo takes one number of steps, from 1 up, not \"%s\"", argument);
}

bool undo_reaches_all_drafts(const cJSON *order)
{
    struct choice choice = {.order = order};
    return json_is(json_get(order, "op"), "type", "redo") ||
           (choice_parse_steps(&choice, NULL) && choice.anybodys && !choice.unlanded);
}

bool undo_choose(struct undo_record *record, bool *direct, const cJSON *order, const struct undo_log *log,
                 struct error *err)
{
    struct choice choice = {.order = order, .past = json_get(order, "past"), .record = record};
    choice.first = cJSON_GetArrayItem(json_array(order, "steps"), (int)json_integer(order, "first_step", 0) - 1);
    record->kind = json_is(json_get(order, "op"), "type", "redo") ? UNDO_REDO : UNDO_UNDO;
    record->in_conversation = !json_true(order, "headless");
    if (record->kind == UNDO_REDO)
        return choice_find_redone(&choice, log, err);
    if ((!choice.first && !choice_parse_steps(&choice, err)) || !choice_find_undone(&choice, log, err))
        return false;
    *direct = choice.direct;
    return true;
}
