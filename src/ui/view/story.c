#include "ui/view/story.h"

#include "core/base/utf8.h"
#include "ui/view/summary.h"
#include "ui/view/wording.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { STORY_MAX_ENTRIES = 20000 };
#define STORY_MAX_BYTES MIB(32)
#define ENTRY_MAX_BYTES MIB(1)
#define RESULT_MAX_BYTES KIB(32)

void story_free(struct story *story)
{
    for (size_t i = 0; i < story->count; i++)
        entry_free(&story->entries[i]);
    free(story->entries);
    free(story->tool);
    json_free_variable(&story->plan);
}

static void forget_oldest(struct story *story, size_t count)
{
    for (size_t i = 0; i < count; i++)
        entry_free(&story->entries[i]);
    story->count -= count;
    story->forgotten += count;
    memmove(story->entries, story->entries + count, story->count * sizeof *story->entries);
}

static void forget_excess(struct story *story)
{
    size_t bytes = 0;
    for (size_t i = story->count; i--;) {
        if (bytes > STORY_MAX_BYTES) {
            forget_oldest(story, i + 1);
            return;
        }
        bytes += story->entries[i].text.len + story->entries[i].result.len + story->entries[i].output_bytes;
    }
}

static struct entry *last_entry(const struct story *story)
{
    return story->count ? &story->entries[story->count - 1] : NULL;
}

static struct entry *add(struct story *story, enum entry_kind kind)
{
    if (story->count == STORY_MAX_ENTRIES)
        forget_oldest(story, STORY_MAX_ENTRIES / 2);
    const struct entry *last = last_entry(story);
    bool after_receipt = last && last->kind == ENTRY_RECEIPT;
    bool spaced = last && !(after_receipt && (kind == ENTRY_RECEIPT || kind == ENTRY_COMMAND));
    struct entry *entry = ARRAY_PUSH(story->entries, story->count);
    *entry = (struct entry){.kind = kind, .spaced = spaced};
    return entry;
}

static void set_headline(struct entry *entry, enum tone tone, const char *mark, const char *verb)
{
    line_free(&entry->mark);
    line_free(&entry->headline);
    line_format(&entry->mark, STYLE(tone), "%s ", mark);
    line_format(&entry->headline, STYLE(tone), "%s ", verb);
    entry->width = 0;
}

static struct entry *add_receipt(struct story *story, enum tone tone, const char *mark, const char *verb)
{
    struct entry *entry = add(story, ENTRY_RECEIPT);
    set_headline(entry, tone, mark, verb);
    return entry;
}

static void tell_prompt(struct story *story, const struct occurrence *event)
{
    buf_append_string(&add(story, ENTRY_PROMPT)->text, json_text(event->json, "text"));
}

static void tell_piece(struct story *story, const struct occurrence *event)
{
    enum entry_kind kind = event->kind == EVENT_REASONING ? ENTRY_REASONING : ENTRY_ANSWER;
    struct entry *entry = last_entry(story);
    if (!entry || entry->kind != kind || story->forgotten + story->count <= story->reply_start ||
        entry->text.len > ENTRY_MAX_BYTES)
        entry = add(story, kind);
    buf_append_string(&entry->text, json_text(event->json, "text"));
    entry->width = 0;
}

static void tell_call(struct story *story, const struct occurrence *event)
{
    string_replace(&story->tool, json_text(event->json, "tool"));
    story->command_told = false;
    story->call_start = story->forgotten + story->count;
}

/* An edit reads its file again and an install connects many times, which is not news. */
static void drop_repetition(struct story *story)
{
    struct entry *last = last_entry(story);
    if (story->count > 1 && view_equal(buf_view(&last->headline.text), buf_view(&last[-1].headline.text)))
        entry_free(&story->entries[--story->count]);
}

/* A refusal is told by its violation, and a question by its request. */
static void tell_decision(struct story *story, const struct occurrence *event)
{
    const cJSON *effects = json_array(event->json, "effects");
    const cJSON *first = effects ? effects->child : NULL;
    if (json_is(first, "kind", "model")) {
        story->reply_start = story->forgotten + story->count;
        return;
    }
    bool looking_for_instructions =
        (json_is(first, "kind", "read") || json_is(first, "kind", "list")) && !json_get(event->json, "call");
    bool told_by_landing = !first || (json_get(first, "after") && json_get(event->json, "parent"));
    if (!json_is(event->json, "verdict", "allow") || looking_for_instructions || told_by_landing)
        return;
    /* A visit to a published port; the contacts count those. */
    if (json_is(first, "kind", "publish"))
        return;
    /* An MCP server's upkeep, which is no part of the conversation. */
    bool upkeep = json_is(first, "kind", "http") && !json_get(event->json, "call") && !json_get(event->json, "parent");
    if (upkeep || (json_is(first, "kind", "execute") && json_get(first, "server")))
        return;
    wording_effects(&add_receipt(story, TONE_MUTED, "·", "allowed to")->headline, STYLE(TONE_MUTED), effects);
    if (json_is(first, "kind", "read") || json_is(first, "kind", "http"))
        drop_repetition(story);
}

static void tell_violation(struct story *story, const struct occurrence *event)
{
    struct entry *entry = add_receipt(story, TONE_DANGER, "✗", "refused to");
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

static void tell_request(struct story *story, const struct occurrence *event)
{
    name_request(&add_receipt(story, TONE_WARNING, "?", "proposes to")->headline, event->json);
}

static void tell_approval(struct story *story, const struct occurrence *event)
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
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        if (!json_is(event->json, "answer", answers[i].answer))
            continue;
        struct entry *entry = add_receipt(story, answers[i].tone, answers[i].mark, answers[i].verb);
        name_request(&entry->headline, event->request);
        bool granted = json_is(event->json, "answer", "grant");
        buf_append_string(&entry->text, granted ? json_text(event->request, "grant") : json_text(event->json, "note"));
        if (answers[i].tone != TONE_GOOD)
            story->explained_call = json_integer(event->request, "call", 0);
    }
}

static void name_command(struct entry *entry, enum tone tone, const char *verb)
{
    set_headline(entry, tone, "$", verb);
    line_add(&entry->headline, STYLE(TONE_TITLE), buf_view(&entry->text));
}

static void tell_start(struct story *story, const struct occurrence *event)
{
    if (json_get(event->json, "server"))
        return;
    struct entry *entry = add(story, ENTRY_COMMAND);
    entry->action = json_integer(event->json, "action", 0);
    entry->timed = !json_get(event->json, "job");
    buf_append_string(&entry->text, json_text(event->json, "command"));
    AUTO_FREE char *job = string_format("job %" PRId64 ":", json_integer(event->json, "job", 0));
    name_command(entry, TONE_ACCENT, json_get(event->json, "job") ? job : "running");
}

static struct entry *running_command(struct story *story, const cJSON *event)
{
    int64_t action = json_integer(event, "action", -1);
    for (size_t i = story->count; i--;)
        if (story->entries[i].kind == ENTRY_COMMAND && story->entries[i].action == action)
            return &story->entries[i];
    return NULL;
}

static void tell_output(struct story *story, const struct occurrence *event)
{
    struct entry *entry = running_command(story, event->json);
    if (!entry)
        return;
    int64_t skipped = json_integer(event->json, "skipped", 0);
    if (skipped > 0) {
        AUTO_FREE char *gap = string_format("\n[%" PRId64 " bytes left out]\n", skipped);
        transcript_add(&entry->output, view_of(gap));
    }
    transcript_add(&entry->output, event->body.len ? event->body : view_of(json_text(event->json, "text")));
    entry->width = 0;
}

static void tell_end(struct story *story, const struct occurrence *event)
{
    if (json_get(event->json, "server"))
        return;
    const cJSON *json = event->json;
    struct entry *entry = running_command(story, json);
    if (!entry)
        entry = add(story, ENTRY_COMMAND);
    entry->action = 0;
    entry->output_bytes = transcript_bytes(&entry->output);
    story->command_told = string_equal(story->tool, "shell");
    if (json_is(json, "outcome", "not_run")) {
        name_command(entry, TONE_DANGER, "did not run");
        line_add_string(&entry->ending, STYLE(TONE_DANGER), json_text(json, "message"));
        return;
    }
    name_command(entry, TONE_ACCENT, "ran");
    int64_t code = json_integer(json, "exit_code", -1);
    if (json_is(json, "outcome", "exited"))
        line_format(&entry->ending, STYLE(code ? TONE_DANGER : TONE_GOOD), "exit %" PRId64, code);
    else
        line_add_string(&entry->ending, STYLE(TONE_WARNING),
                        json_is(json, "outcome", "timed_out") ? "timed out" : "stopped");
    line_format(&entry->ending, STYLE(TONE_MUTED), " · %.1f s · in the sandbox",
                json_number(json, "duration_ms", 0) / 1000);
    if (json_get(json, "job") && entry != last_entry(story))
        line_format(&add_receipt(story, TONE_MUTED, "·", "ended:")->headline, STYLE(TONE_PLAIN), "job %" PRId64,
                    json_integer(json, "job", 0));
}

static void tell_change(struct story *story, const struct occurrence *event)
{
    struct entry *entry = add_receipt(story, TONE_ACCENT, "±", wording_past(event->json));
    line_add_string(&entry->headline, STYLE(TONE_PLAIN), json_text(event->json, "path"));
    if (json_true(event->json, "direct")) {
        line_add_string(&entry->headline, STYLE(TONE_MUTED), "  by the command");
        return;
    }
    struct changed_file file;
    changed_file_open(&file, event->json, event->contents);
    changed_file_summarise(&entry->headline, &file);
    changed_file_free(&file);
}

/* Changes that became an action have had their refusal told already, as has one by policy. */
static void tell_landing(struct story *story, const struct occurrence *event)
{
    const cJSON *summary = json_get(event->json, "summary");
    if (json_true(event->json, "landed")) {
        struct line *headline = &add_receipt(story, TONE_GOOD, "✓", "landed changes to")->headline;
        summary_phrase(headline, STYLE(TONE_PLAIN), summary);
        if (summary_ignored(summary))
            line_format(headline, STYLE(TONE_MUTED), "  %" PRId64 " ignored", summary_ignored(summary));
        return;
    }
    if (!json_get(event->json, "parent"))
        return;
    struct entry *entry = add_receipt(story, TONE_WARNING, "■", "discarded");
    line_add_string(&entry->headline, STYLE(TONE_PLAIN), "all of the command's changes");
    if (!summary && !json_is(event->json, "kind", "denied"))
        buf_append_string(&entry->text, json_text(event->json, "message"));
}

/* Under the call's last receipt, unless that tells of a change, which says enough. */
static void keep_result(struct story *story, struct view text)
{
    struct entry *entry = last_entry(story);
    if (!entry || story->forgotten + story->count <= story->call_start ||
        !view_starts(buf_view(&entry->headline.text), "allowed to") || entry->result.len)
        return;
    size_t kept = utf8_floor(text, size_min(text.len, RESULT_MAX_BYTES));
    buf_append(&entry->result, view_slice(text, 0, kept));
    if (kept < text.len)
        buf_format(&entry->result, "\n[%zu bytes left out]", text.len - kept);
    entry->width = 0;
}

static void tell_result(struct story *story, const struct occurrence *event)
{
    if (json_true(event->json, "ok"))
        keep_result(story, view_of(json_text(event->json, "text")));
    bool shown_by_command = story->command_told;
    if (json_true(event->json, "ok") || shown_by_command ||
        json_integer(event->json, "call", -1) == story->explained_call)
        return;
    struct entry *entry = add_receipt(story, TONE_WARNING, "!", "failed:");
    line_add(&entry->headline, STYLE(TONE_PLAIN), view_of(story->tool));
    buf_append_string(&entry->text, json_text(event->json, "text"));
}

static void void_reply(struct story *story)
{
    for (size_t i = size_max(story->reply_start, story->forgotten) - story->forgotten; i < story->count; i++) {
        struct entry *entry = &story->entries[i];
        if (entry->kind == ENTRY_ANSWER || entry->kind == ENTRY_REASONING) {
            entry_free(entry);
            *entry = (struct entry){.kind = ENTRY_ANSWER};
        }
    }
}

static void tell_notice(struct story *story, const struct occurrence *event)
{
    if (json_true(event->json, "retry"))
        void_reply(story);
    struct entry *entry = json_is(event->json, "level", "warning") ? add_receipt(story, TONE_WARNING, "!", "warning:")
                                                                   : add_receipt(story, TONE_MUTED, "·", "note:");
    line_add_string(&entry->headline, STYLE(TONE_PLAIN), json_text(event->json, "message"));
}

static void tell_instructions(struct story *story, const struct occurrence *event)
{
    int64_t hidden = json_integer(event->json, "hidden", 0);
    struct entry *entry =
        add_receipt(story, hidden ? TONE_WARNING : TONE_MUTED, hidden ? "!" : "·",
                    json_is(event->json, "kind", "skill_offered") ? "skill on offer:" : "instructions:");
    line_add_string(&entry->headline, STYLE(TONE_PLAIN), json_text(event->json, "path"));
    line_add_string(&entry->headline, STYLE(TONE_MUTED),
                    json_true(event->json, "cut") ? "  untrusted, cut short" : "  untrusted");
    if (hidden)
        line_format(&entry->headline, STYLE(TONE_WARNING), "  hidden characters: %" PRId64, hidden);
}

/* The margin stays empty beside the model's own words. */
static void add_item(struct story *story, enum tone tone, const char *label, const char *text)
{
    struct line *headline = &add_receipt(story, TONE_MUTED, " ", label)->headline;
    line_add_string(headline, STYLE(tone), text);
}

static void tell_plan(struct story *story, const struct occurrence *event)
{
    add_receipt(story, TONE_MUTED, "·", "the model's plan:");
    const cJSON *steps = json_array(event->json, "steps");
    const cJSON *step;
    bool finished = true;
    cJSON_ArrayForEach(step, steps)
        finished &= json_is(step, "status", "completed");
    json_free_variable(&story->plan);
    story->plan = finished ? NULL : json_copy(steps);
    last_entry(story)->pinned = !finished;
    cJSON_ArrayForEach(step, steps) {
        bool done = json_is(step, "status", "completed");
        bool current = json_is(step, "status", "in_progress");
        add_item(story,
                 done      ? TONE_MUTED
                 : current ? TONE_TITLE
                           : TONE_PLAIN,
                 done      ? "[x]"
                 : current ? "[>]"
                           : "[ ]",
                 json_text(step, "text"));
        last_entry(story)->pinned = !finished;
    }
}

static void tell_question(struct story *story, const struct occurrence *event)
{
    add_receipt(story, TONE_MUTED, "·", "the model asks; your reply approves nothing:");
    for (struct view rest = view_of(json_text(event->json, "text")), line; view_split(&rest, '\n', &line);) {
        AUTO_FREE char *text = view_copy(line);
        add_item(story, TONE_PLAIN, ">", text);
    }
    AUTO_STRINGS struct strings choices = {0};
    json_strings(&choices, event->json, "choices");
    for (size_t i = 0; i < choices.count; i++) {
        AUTO_FREE char *number = string_format("> %zu.", i + 1);
        add_item(story, TONE_PLAIN, number, choices.items[i]);
    }
}

static void tell_compaction(struct story *story, const struct occurrence *event)
{
    line_format(&add_receipt(story, TONE_ACCENT, "·", "compacted")->headline, STYLE(TONE_PLAIN),
                "the conversation from %.1f to %.1f KiB, %s", json_number(event->json, "bytes_before", 0) / 1024,
                json_number(event->json, "bytes_after", 0) / 1024,
                json_is(event->json, "method", "trim") ? "by trimming it" : "with a summary");
}

static void tell_error(struct story *story, const struct occurrence *event)
{
    line_add_string(&add_receipt(story, TONE_DANGER, "✗", "error:")->headline, STYLE(TONE_PLAIN),
                    json_text(event->json, "message"));
}

static void tell_turn_end(struct story *story, const struct occurrence *event)
{
    if (!json_is(event->json, "stop_reason", "done") && !json_is(event->json, "stop_reason", "error"))
        line_add_string(&add_receipt(story, TONE_WARNING, "■", "stopped:")->headline, STYLE(TONE_PLAIN),
                        json_text(event->json, "stop_reason"));
}

static void tell_session(struct story *story, const struct occurrence *event)
{
    (void)event;
    json_free_variable(&story->plan);
    if (story->count)
        forget_oldest(story, story->count);
    story->run_start = story->forgotten;
}

void story_end_run(struct story *story)
{
    for (size_t i = size_max(story->run_start, story->forgotten) - story->forgotten; i < story->count; i++) {
        struct entry *entry = &story->entries[i];
        if (entry->kind != ENTRY_COMMAND || !entry->action)
            continue;
        entry->action = 0;
        name_command(entry, TONE_ACCENT, "started");
        line_add_string(&entry->ending, STYLE(TONE_WARNING), "its end was not recorded");
    }
    story->run_start = story->reply_start = story->forgotten + story->count;
    story->explained_call = 0;
}

static void (*const tellers[])(struct story *story, const struct occurrence *event) = {
    [EVENT_SESSION] = tell_session,
    [EVENT_TURN_START] = tell_prompt,
    [EVENT_ASSISTANT_TEXT] = tell_piece,
    [EVENT_REASONING] = tell_piece,
    [EVENT_TOOL_CALL] = tell_call,
    [EVENT_DECISION] = tell_decision,
    [EVENT_POLICY_VIOLATION] = tell_violation,
    [EVENT_APPROVAL_REQUEST] = tell_request,
    [EVENT_APPROVAL] = tell_approval,
    [EVENT_EXEC_START] = tell_start,
    [EVENT_EXEC_OUTPUT] = tell_output,
    [EVENT_EXEC_END] = tell_end,
    [EVENT_FILE_CHANGE] = tell_change,
    [EVENT_LANDING] = tell_landing,
    [EVENT_TOOL_RESULT] = tell_result,
    [EVENT_INSTRUCTIONS] = tell_instructions,
    [EVENT_PLAN] = tell_plan,
    [EVENT_QUESTION] = tell_question,
    [EVENT_RESPONSE] = tell_prompt,
    [EVENT_INTERJECTION] = tell_prompt,
    [EVENT_COMPACTION] = tell_compaction,
    [EVENT_NOTICE] = tell_notice,
    [EVENT_ERROR] = tell_error,
    [EVENT_TURN_END] = tell_turn_end,
};

void story_tell(struct story *story, const struct occurrence *event)
{
    if (event->kind < COUNT_OF(tellers) && tellers[event->kind])
        tellers[event->kind](story, event);
    if (event->kind == EVENT_EXEC_END || event->kind == EVENT_TOOL_RESULT || event->kind == EVENT_TURN_END)
        forget_excess(story);
}
