#include "ui/view/commands.h"

#include "ui/view/wording.h"

#include <inttypes.h>

static void name_command(struct entry *entry, enum tone tone, const char *verb)
{
    entry_set_headline(entry, tone, "$", verb);
    wording_command(&entry->headline, STYLE(TONE_TITLE), buf_view(&entry->text));
}

void commands_tell_start(struct story *story, const struct occurrence *event)
{
    if (json_get(event->json, "server"))
        return;
    struct entry *entry = story_add(story, ENTRY_COMMAND);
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

void commands_tell_output(struct story *story, const struct occurrence *event)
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

void commands_tell_end(struct story *story, const struct occurrence *event)
{
    if (json_get(event->json, "server"))
        return;
    const cJSON *json = event->json;
    struct entry *entry = running_command(story, json);
    if (!entry)
        entry = story_add(story, ENTRY_COMMAND);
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
    if (json_string(json, "message"))
        line_format(&entry->ending, STYLE(TONE_DANGER), ": %s", json_text(json, "message"));
    line_format(&entry->ending, STYLE(TONE_MUTED), " · %.1f s · in the sandbox",
                json_number(json, "duration_ms", 0) / 1000);
    if (!json_get(json, "job") || entry == story_last(story))
        return;
    struct line *headline = &story_add_receipt(story, TONE_MUTED, "·", "ended:")->headline;
    line_format(headline, STYLE(TONE_PLAIN), "job %" PRId64, json_integer(json, "job", 0));
    if (json_string(json, "message"))
        line_format(headline, STYLE(TONE_DANGER), ", because %s", json_text(json, "message"));
}

void commands_abandon(struct story *story)
{
    for (size_t i = story_index(story, story->run_start); i < story->count; i++) {
        struct entry *entry = &story->entries[i];
        if (entry->kind != ENTRY_COMMAND || !entry->action)
            continue;
        entry->action = 0;
        name_command(entry, TONE_ACCENT, "started");
        line_add_string(&entry->ending, STYLE(TONE_WARNING), "its end was not recorded");
    }
}
