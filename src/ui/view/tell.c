#include "ui/view/tell.h"

#include "ui/view/commands.h"
#include "ui/view/receipts.h"

#include <inttypes.h>

#define ENTRY_MAX_BYTES MIB(1)

static void tell_prompt(struct story *story, const struct occurrence *event)
{
    buf_append_string(&story_add(story, ENTRY_PROMPT)->text, json_text(event->json, "text"));
}

static void tell_piece(struct story *story, const struct occurrence *event)
{
    enum entry_kind kind = event->kind == EVENT_REASONING ? ENTRY_REASONING : ENTRY_ANSWER;
    struct entry *entry = story_last(story);
    if (!entry || entry->kind != kind || story_end(story) <= story->reply_start || entry->text.len > ENTRY_MAX_BYTES)
        entry = story_add(story, kind);
    buf_append_string(&entry->text, json_text(event->json, "text"));
    entry->width = 0;
}

static void void_reply(struct story *story)
{
    for (size_t i = story_index(story, story->reply_start); i < story->count; i++) {
        struct entry *entry = &story->entries[i];
        if (entry->kind == ENTRY_ANSWER || entry->kind == ENTRY_REASONING) {
            entry_free(entry);
            *entry = (struct entry){.kind = ENTRY_ANSWER};
        }
    }
}

static void tell_notice(struct story *story, const struct occurrence *event)
{
    /* The screen has no standard input to attach. /resolve sends its list of files that way, and has named them. */
    if (!event->watched && string_starts(json_text(event->json, "message"), "Attached standard input: "))
        return;
    if (json_true(event->json, "retry"))
        void_reply(story);
    struct entry *entry = json_is(event->json, "level", "warning")
                              ? story_add_receipt(story, TONE_WARNING, "!", "warning:")
                              : story_add_receipt(story, TONE_MUTED, "·", "note:");
    line_add_string(&entry->headline, STYLE(TONE_PLAIN), json_text(event->json, "message"));
}

static void tell_instructions(struct story *story, const struct occurrence *event)
{
    int64_t hidden = json_integer(event->json, "hidden", 0);
    struct entry *entry =
        story_add_receipt(story, hidden ? TONE_WARNING : TONE_MUTED, hidden ? "!" : "·",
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
    struct line *headline = &story_add_receipt(story, TONE_MUTED, " ", label)->headline;
    line_add_prose(headline, STYLE(tone), view_of(text));
}

static void tell_plan(struct story *story, const struct occurrence *event)
{
    story_add_receipt(story, TONE_MUTED, "·", "the model's plan:");
    const cJSON *steps = json_array(event->json, "steps");
    const cJSON *step;
    bool finished = true;
    cJSON_ArrayForEach(step, steps)
        finished &= json_is(step, "status", "completed");
    json_free_variable(&story->plan);
    story->plan = finished ? NULL : json_copy(steps);
    story_last(story)->unlisted = !finished;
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
        story_last(story)->unlisted = !finished;
    }
}

static void tell_grant(struct story *story, const struct occurrence *event)
{
    static const char *const members[] = {"command", "path", "host", "tool"};
    if (!json_is(event->json, "change", "revoke"))
        return;
    struct entry *entry = story_add_receipt(story, TONE_MUTED, "·", "note:");
    line_format(&entry->headline, STYLE(TONE_PLAIN), "Revoked the grant for the %s ", json_text(event->json, "kind"));
    for (size_t i = 0; i < COUNT_OF(members); i++)
        line_add_string(&entry->headline, STYLE(TONE_PLAIN), json_text(event->json, members[i]));
}

static void tell_question(struct story *story, const struct occurrence *event)
{
    story_add_receipt(story, TONE_MUTED, "·", "the model asks; your reply approves nothing:");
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
    line_format(&story_add_receipt(story, TONE_ACCENT, "·", "compacted")->headline, STYLE(TONE_PLAIN),
                "the conversation from %.1f to %.1f KiB, %s", json_number(event->json, "bytes_before", 0) / 1024,
                json_number(event->json, "bytes_after", 0) / 1024,
                json_is(event->json, "method", "trim") ? "by trimming it" : "with a summary");
}

static void tell_error(struct story *story, const struct occurrence *event)
{
    line_add_string(&story_add_receipt(story, TONE_DANGER, "✗", "error:")->headline, STYLE(TONE_PLAIN),
                    json_text(event->json, "message"));
}

static void tell_turn_end(struct story *story, const struct occurrence *event)
{
    if (!json_is(event->json, "stop_reason", "done") && !json_is(event->json, "stop_reason", "error"))
        line_add_string(&story_add_receipt(story, TONE_WARNING, "■", "stopped:")->headline, STYLE(TONE_PLAIN),
                        json_text(event->json, "stop_reason"));
}

static void tell_session(struct story *story, const struct occurrence *event)
{
    (void)event;
    story_clear(story);
}

static void (*const tellers[])(struct story *story, const struct occurrence *event) = {
    [EVENT_SESSION] = tell_session,
    [EVENT_TURN_START] = tell_prompt,
    [EVENT_ASSISTANT_TEXT] = tell_piece,
    [EVENT_REASONING] = tell_piece,
    [EVENT_TOOL_CALL] = receipts_tell_call,
    [EVENT_DECISION] = receipts_tell_decision,
    [EVENT_POLICY_VIOLATION] = receipts_tell_violation,
    [EVENT_APPROVAL_REQUEST] = receipts_tell_request,
    [EVENT_APPROVAL] = receipts_tell_approval,
    [EVENT_EXEC_START] = commands_tell_start,
    [EVENT_EXEC_OUTPUT] = commands_tell_output,
    [EVENT_EXEC_END] = commands_tell_end,
    [EVENT_FILE_CHANGE] = receipts_tell_change,
    [EVENT_DRAFT_CHANGE] = receipts_tell_change,
    [EVENT_DRAFT_DROP] = receipts_tell_drop,
    [EVENT_LANDING] = receipts_tell_landing,
    [EVENT_TOOL_RESULT] = receipts_tell_result,
    [EVENT_INSTRUCTIONS] = tell_instructions,
    [EVENT_PLAN] = tell_plan,
    [EVENT_QUESTION] = tell_question,
    [EVENT_GRANT] = tell_grant,
    [EVENT_RESPONSE] = tell_prompt,
    [EVENT_INTERJECTION] = tell_prompt,
    [EVENT_COMPACTION] = tell_compaction,
    [EVENT_NOTICE] = tell_notice,
    [EVENT_ERROR] = tell_error,
    [EVENT_TURN_END] = tell_turn_end,
};

void tell_event(struct story *story, const struct occurrence *event)
{
    if (event->kind != EVENT_FILE_CHANGE && event->kind != EVENT_DRAFT_CHANGE)
        receipts_tell_untold(story);
    if (event->kind < COUNT_OF(tellers) && tellers[event->kind])
        tellers[event->kind](story, event);
    if (event->kind == EVENT_EXEC_END || event->kind == EVENT_TOOL_RESULT || event->kind == EVENT_TURN_END)
        story_forget_excess(story);
}

void tell_run_over(struct story *story)
{
    commands_abandon(story);
    story->run_start = story->reply_start = story_end(story);
    story->explained_call = 0;
}
