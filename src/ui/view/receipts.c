#include "ui/view/receipts.h"

#include "core/base/utf8.h"
#include "core/proto/names.h"
#include "ui/view/selection.h"
#include "ui/view/summary.h"
#include "ui/view/wording.h"

#include <inttypes.h>

#define RESULT_MAX_BYTES KIB(32)

enum { MOST_CONFLICTS_TOLD = 5, MOST_CHANGES_TOLD = 30 };

void receipts_tell_call(struct story *story, const struct occurrence *event)
{
    string_replace(&story->tool, json_text(event->json, "tool"));
    story->command_told = false;
    story->call_start = story_end(story);
}

/* A long file is read in parts and an install connects many times, which is not news. */
static void drop_repetition(struct story *story)
{
    struct entry *last = story_last(story);
    if (story->count > 1 && view_equal(buf_view(&last->headline.text), buf_view(&last[-1].headline.text)))
        entry_free(&story->entries[--story->count]);
}

/* Holdfast's own upkeep, or an action whose outcome gets a receipt. */
static bool goes_without_saying(const cJSON *decision, const cJSON *first)
{
    static const char *const editing_tools[] = {"edit_file", "write_file", "delete_file", "apply_patch", NULL};
    bool called = json_get(decision, "call");
    if (!first || json_get(first, "after"))
        return true;
    if (json_is(first, "kind", "execute"))
        return !first->next || json_get(first, "server");
    /* Without a call, it is the search for instructions. */
    if (json_is(first, "kind", "read") || json_is(first, "kind", "list"))
        return !called || name_index(editing_tools, json_text(decision, "tool")) >= 0;
    /* The contacts count an MCP server's own requests, and visits to a published port. */
    if (json_is(first, "kind", "http"))
        return !called && !json_get(decision, "parent");
    return json_is(first, "kind", "publish");
}

/* A refusal is told by its violation, and a question by its request. */
void receipts_tell_decision(struct story *story, const struct occurrence *event)
{
    const cJSON *effects = json_array(event->json, "effects");
    const cJSON *first = effects ? effects->child : NULL;
    if (json_is(first, "kind", "model")) {
        story->reply_start = story_end(story);
        return;
    }
    if (!json_is(event->json, "verdict", "allow") || goes_without_saying(event->json, first))
        return;
    struct entry *entry = story_add_receipt(story, TONE_MUTED, "·", "allowed to");
    entry->allowed = true;
    wording_effects(&entry->headline, STYLE(TONE_MUTED), effects);
    if (json_is(first, "kind", "read") || json_is(first, "kind", "http"))
        drop_repetition(story);
}

void receipts_tell_violation(struct story *story, const struct occurrence *event)
{
    struct entry *entry = story_add_receipt(story, TONE_DANGER, "✗", "refused to");
    line_format(&entry->headline, STYLE(TONE_PLAIN), "%s %s", wording_verb(event->json), wording_object(event->json));
    buf_append_string(&entry->text, json_text(event->json, "message"));
    story->explained_call = json_integer(event->json, "call", 0);
}

static void name_request(struct line *out, const cJSON *request)
{
    if (!json_get(request, "summary")) {
        wording_effects(out, STYLE(TONE_PLAIN), json_array(request, "effects"));
        return;
    }
    line_add_string(out, STYLE(TONE_PLAIN), "land changes to ");
    summary_phrase(out, STYLE(TONE_PLAIN), json_get(request, "summary"));
}

/* The gate withdraws and renews a draft's request whenever the draft changes, so only its answer is news. */
void receipts_tell_request(struct story *story, const struct occurrence *event)
{
    if (event->resting)
        return;
    struct entry *entry = story_add_receipt(story, TONE_WARNING, "?", "proposes to");
    entry->request = json_integer(event->json, "request", 0);
    name_request(&entry->headline, event->json);
}

/* Once it is answered, nothing is proposed any more. The blank row before it passes to the next entry in sight. */
static void withdraw_proposal(struct story *story, int64_t request)
{
    struct entry *next = story_last(story);
    for (size_t i = story->count - 1; request && i-- > story_index(story, story->run_start);) {
        struct entry *entry = &story->entries[i];
        if (entry->request != request) {
            next = entry->unlisted ? next : entry;
            continue;
        }
        entry->unlisted = true;
        next->spaced |= entry->spaced;
        next->width = next->settled = 0;
        return;
    }
}

void receipts_tell_approval(struct story *story, const struct occurrence *event)
{
    static const struct {
        const char *answer;
        enum tone tone;
        const char *mark;
        const char *verb;
    } answers[] = {
        {"once", TONE_GOOD, "✓", "approved:"},
        {"grant", TONE_GOOD, "✓", "granted:"},
        {"reject", TONE_DANGER, "✗", "rejected:"},
        {"cancelled", TONE_MUTED, "·", "cancelled:"},
        {"no_approver", TONE_DANGER, "✗", "refused, with nobody to ask:"},
    };
    if (event->resting && json_is(event->json, "answer", "cancelled"))
        return;
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        if (!json_is(event->json, "answer", answers[i].answer))
            continue;
        struct entry *entry = story_add_receipt(story, answers[i].tone, answers[i].mark, answers[i].verb);
        name_request(&entry->headline, event->request);
        if (json_true(event->json, "unseen"))
            line_add_string(&entry->headline, STYLE(TONE_WARNING), "  without seeing every name");
        bool granted = json_is(event->json, "answer", "grant");
        buf_append_string(&entry->text, granted ? json_text(event->request, "grant") : json_text(event->json, "note"));
        if (answers[i].tone != TONE_GOOD)
            story->explained_call = json_integer(event->request, "call", 0);
        withdraw_proposal(story, json_integer(event->json, "request", 0));
    }
}

void receipts_tell_untold(struct story *story)
{
    if (story->changes_untold) {
        struct line *headline = &story_add_receipt(story, TONE_ACCENT, "±", "changed")->headline;
        line_format(headline, STYLE(TONE_PLAIN), "%zu more", story->changes_untold);
        line_add_string(headline, STYLE(TONE_MUTED), story->untold_drafted ? "  in the draft" : "");
    }
    story->changes_untold = story->changes_in_a_row = 0;
}

/* Diff lists every file, and thousands of receipts would push the conversation out. */
void receipts_tell_change(struct story *story, const struct occurrence *event)
{
    bool drafted = event->kind == EVENT_DRAFT_CHANGE;
    if (drafted != story->untold_drafted)
        receipts_tell_untold(story);
    story->untold_drafted = drafted;
    if (++story->changes_in_a_row > MOST_CHANGES_TOLD && !json_get(event->json, "guarded")) {
        story->changes_untold++;
        return;
    }
    struct entry *entry = story_add_receipt(story, TONE_ACCENT, "±", wording_past(event->json));
    line_add_string(&entry->headline, STYLE(TONE_PLAIN), json_text(event->json, "path"));
    if (json_true(event->json, "direct")) {
        line_add_string(&entry->headline, STYLE(TONE_MUTED), "  by the command");
        return;
    }
    if (drafted && json_true(event->json, "ignored")) {
        bool folder = json_is(json_get(event->json, "after"), "kind", "folder");
        line_add_string(&entry->headline, STYLE(TONE_PLAIN), folder ? "/" : "");
        line_add_string(&entry->headline, STYLE(TONE_MUTED), "  ignored");
    } else {
        struct changed_file file;
        changed_file_open(&file, event->json, event->contents);
        changed_file_summarise(&entry->headline, &file);
        changed_file_free(&file);
    }
    if (drafted)
        line_add_string(&entry->headline, STYLE(TONE_MUTED), "  in the draft");
}

void receipts_tell_drop(struct story *story, const struct occurrence *event)
{
    size_t count = (size_t)json_integer(event->json, "count", 0);
    line_format(&story_add_receipt(story, TONE_WARNING, "■", "dropped")->headline, STYLE(TONE_PLAIN),
                "%zu path%s from the draft", count, wording_plural(count));
}

void receipts_tell_conflicts(struct story *story, struct changeset *changes)
{
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++) {
        struct changed_file *file = &changes->files[i];
        bool news = file->conflict && !file->conflict_told;
        file->conflict_told = file->conflict;
        if (!news || ++count > MOST_CONFLICTS_TOLD)
            continue;
        struct entry *entry = story_add_receipt(story, TONE_DANGER, "!", "conflict in");
        line_add(&entry->headline, STYLE(TONE_PLAIN), view_of(file->path));
        buf_format(&entry->text, "%s; /resolve hands it to the model", json_text(file->change, "conflict"));
    }
    if (count > MOST_CONFLICTS_TOLD)
        line_format(&story_add_receipt(story, TONE_DANGER, "!", "conflict in")->headline, STYLE(TONE_PLAIN), "%zu more",
                    count - MOST_CONFLICTS_TOLD);
}

void receipts_tell_left_out(struct story *story, struct changeset *changes)
{
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++) {
        struct changed_file *file = &changes->files[i];
        enum left_out_news news = file->left_out_news;
        file->left_out_news = LEFT_OUT_NO_NEWS;
        if (news == LEFT_OUT_NO_NEWS || ++count > MOST_CONFLICTS_TOLD)
            continue;
        struct entry *entry = story_add_receipt(story, TONE_WARNING, "!", "left out");
        line_add_string(&entry->headline, STYLE(TONE_PLAIN),
                        news == LEFT_OUT_WITH_MORE               ? "new work in "
                        : selection_of_file(file) == CHOICE_PART ? "part of "
                                                                 : "");
        line_add(&entry->headline, STYLE(TONE_PLAIN), view_of(file->path));
        if (news == LEFT_OUT_AGAIN)
            line_add_string(&entry->headline, STYLE(TONE_MUTED), "  as before");
        else
            buf_append_string(&entry->text, "It changes what you left out. In /diff, x puts both back.");
    }
    if (count > MOST_CONFLICTS_TOLD)
        line_format(&story_add_receipt(story, TONE_WARNING, "!", "left out")->headline, STYLE(TONE_PLAIN),
                    "work in %zu more", count - MOST_CONFLICTS_TOLD);
}

void receipts_tell_unselected(struct story *story, const struct shown_draft *draft)
{
    struct tally tally = selection_tally(&draft->changes, draft);
    if (selection_is_void(&tally))
        line_format(&story_add_receipt(story, TONE_WARNING, "!", "nothing to land:")->headline, STYLE(TONE_PLAIN),
                    "%zu file%s left out. In /diff, x puts work back.", tally.left_files,
                    tally.left_files == 1 ? " is" : "s are");
    else if (tally.conflicts && !tally.files && !tally.picked)
        line_format(&story_add_receipt(story, TONE_WARNING, "!", "nothing to land:")->headline, STYLE(TONE_PLAIN),
                    "%zu file%s in conflict. /resolve asks the model.", tally.conflicts,
                    tally.conflicts == 1 ? " is" : "s are");
}

/* Each file of the step has a receipt of its own. */
static void receipts_tell_drafted(struct story *story, const cJSON *summary)
{
    if (!json_string(summary, "git"))
        return;
    struct line *headline = &story_add_receipt(story, TONE_ACCENT, "±", "changed")->headline;
    line_add_string(headline, STYLE(TONE_PLAIN), "git state");
    line_add_string(headline, STYLE(TONE_MUTED), "  in the draft");
}

/* Changes that became an action have had their refusal told already, as has one by policy. */
void receipts_tell_landing(struct story *story, const struct occurrence *event)
{
    const cJSON *summary = json_get(event->json, "summary");
    if (json_true(event->json, "landed")) {
        struct line *headline = &story_add_receipt(story, TONE_GOOD, "✓", "landed changes to")->headline;
        summary_phrase(headline, STYLE(TONE_PLAIN), summary);
        if (summary_ignored(summary))
            line_format(headline, STYLE(TONE_MUTED), "  %" PRId64 " ignored", summary_ignored(summary));
        return;
    }
    if (json_true(event->json, "drafted")) {
        receipts_tell_drafted(story, summary);
        return;
    }
    if (!json_get(event->json, "parent"))
        return;
    bool spared = json_true(event->json, "spared");
    struct entry *entry = story_add_receipt(story, TONE_WARNING, "■", spared ? "kept" : "discarded");
    line_add_string(&entry->headline, STYLE(TONE_PLAIN),
                    spared ? "the job's changes for another try" : "all of the command's changes");
    if (!summary && !json_is(event->json, "kind", "denied"))
        buf_append_string(&entry->text, json_text(event->json, "message"));
}

/* Under the call's last receipt, unless that tells of a change or a command, which says enough. */
static void keep_result(struct story *story, struct view text)
{
    struct entry *entry = story_last(story);
    if (!entry || story_end(story) <= story->call_start || !entry->allowed || entry->result.len)
        return;
    size_t kept = utf8_floor(text, size_min(text.len, RESULT_MAX_BYTES));
    buf_append(&entry->result, view_slice(text, 0, kept));
    if (kept < text.len)
        buf_format(&entry->result, "\n[%zu bytes left out]", text.len - kept);
    entry->width = 0;
}

void receipts_tell_result(struct story *story, const struct occurrence *event)
{
    if (json_true(event->json, "ok"))
        keep_result(story, view_of(json_text(event->json, "text")));
    bool shown_by_command = story->command_told;
    if (json_true(event->json, "ok") || shown_by_command ||
        json_integer(event->json, "call", -1) == story->explained_call)
        return;
    struct entry *entry = story_add_receipt(story, TONE_WARNING, "!", "failed:");
    line_add(&entry->headline, STYLE(TONE_PLAIN), view_of(story->tool));
    buf_append_string(&entry->text, json_text(event->json, "text"));
}
