#include "ui/headless/drafts_text.h"

#include "core/base/escape.h"
#include "core/os/clock.h"

enum { MAX_NAMED = 10 };

static void drafts_text_line(struct buf *out, const char *before, const char *text, const char *after)
{
    buf_append_string(out, before);
    utf8_escape(out, view_of(text), ESCAPE_LINE);
    buf_format(out, "%s\n", after);
}

static void drafts_text_names(struct buf *out, const cJSON *names, const char *label, size_t most)
{
    size_t count = 0;
    const cJSON *name;
    cJSON_ArrayForEach(name, names) {
        if (cJSON_IsString(name) && count++ < most)
            drafts_text_line(out, label, name->valuestring, "");
    }
    if (count > most)
        buf_format(out, "%sand %zu more\n", label, count - most);
}

static void drafts_text_git(struct buf *out, const cJSON *draft)
{
    for (struct view rest = view_of(json_text(draft, "git")), line; view_split(&rest, '\n', &line);) {
        AUTO_FREE char *text = view_copy(line);
        drafts_text_line(out, "  git: ", text, "");
    }
}

static void drafts_text_count(struct buf *out, const cJSON *draft, const char *member, const char *thing)
{
    int count = cJSON_GetArraySize(json_array(draft, member));
    if (count)
        buf_format(out, "  %d %s%s", count, thing, count == 1 ? "" : "s");
}

void drafts_text_describe(struct buf *out, const cJSON *draft, bool whole)
{
    size_t most = whole ? SIZE_MAX : MAX_NAMED;
    const struct timestamp when = clock_timestamp(json_integer(draft, "updated_ms", 0));
    utf8_escape(out, view_of(json_text(draft, "id")), ESCAPE_LINE);
    buf_format(out, "  %.10s %.5s UTC", when.text, when.text + sizeof "2026-01-02");
    drafts_text_count(out, draft, "files", "file");
    drafts_text_count(out, draft, "conflicts", "conflict");
    buf_append_byte(out, '\n');
    drafts_text_names(out, json_array(draft, "files"), "  ", most);
    drafts_text_names(out, json_array(draft, "conflicts"), "  conflict: ", most);
    drafts_text_names(out, json_array(draft, "ignored"), "  ignored: ", most);
    drafts_text_git(out, draft);
    drafts_text_names(out, json_array(draft, "draft_only"), "  in its git directory only: ", most);
    if (json_string(draft, "paused"))
        drafts_text_line(out, "  paused: ", json_text(draft, "paused"), "");
    if (json_string(draft, "damaged"))
        drafts_text_line(out, "  damaged: ", json_text(draft, "damaged"), "");
}

void drafts_text_list(struct buf *out, const cJSON *list, bool json)
{
    AUTO_JSON cJSON *drafts = json_copy(json_array(list, "drafts"));
    cJSON *draft;
    cJSON_ArrayForEach(draft, drafts) {
        cJSON_DeleteItemFromObjectCaseSensitive(draft, "current");
        if (!json)
            drafts_text_describe(out, draft, false);
    }
    if (json) {
        json_write(out, drafts);
        buf_append_byte(out, '\n');
    } else if (!drafts->child) {
        buf_append_string(out, "This workspace has no drafts.\n");
    }
}

void drafts_text_advise(struct buf *out, const cJSON *draft)
{
    buf_append_string(out, "holdfast: this waits in a draft, and is not in your workspace yet:\n");
    drafts_text_names(out, json_array(draft, "files"), "  ", MAX_NAMED);
    drafts_text_git(out, draft);
    drafts_text_line(out, "To see it:  holdfast drafts diff ", json_text(draft, "id"), "");
    drafts_text_line(out, "To land it: holdfast drafts land ", json_text(draft, "id"), "");
}

void drafts_text_advise_output(struct buf *out, const cJSON *output)
{
    buf_append_string(out, "holdfast: ignored output stays in the draft:\n");
    drafts_text_names(out, json_array(output, "ignored"), "  ", MAX_NAMED);
    drafts_text_line(out, "To land some: holdfast drafts land ", json_text(output, "id"), " --with PATH");
}
