#include "ui/records/sessions_export.h"

#include "core/base/escape.h"

#include <inttypes.h>
#include <stdlib.h>

struct page {
    struct buf *out;
    struct buf answer; /* the pieces of the answer under way */
    bool in_turn;
    int64_t offer; /* the last request to land the draft */
};

static const struct section {
    const char *type;
    const char *heading;
    const char *fields[2]; /* joined by a space */
} sections[] = {
    {"turn_start", "Prompt", {"text"}},
    {"interjection", "Message during the turn", {"text"}},
    {"tool_call", "Tool call", {"tool", "arguments"}},
    {"policy_violation", "Refused", {"message"}},
    {"approval", "Approval", {"answer", "note"}},
    {"exec_start", "Ran", {"command"}},
    {"file_change", "File", {"change", "path"}},
    {"draft_change", "File in the draft", {"change", "path"}},
    {"draft_drop", "Dropped from the draft", {"draft"}},
    {"tool_result", "Result", {"text"}},
    {"error", "Error", {"message"}},
    {"rewind", "Rewound to before", {"text"}},
};

static const struct section landed = {"landing", "Landed from the draft", {"draft"}};
static const struct section unlanded = {"landing", "Not landed, and still in the draft", {"message"}};

/* The fence is longer than any run of backticks within, so the text cannot close it. */
static void write_block(struct buf *out, const char *heading, struct view text)
{
    size_t longest = 2;
    for (size_t i = 0, run = 0; i < text.len; i++) {
        run = text.data[i] == '`' ? run + 1 : 0;
        longest = size_max(longest, run);
    }
    AUTO_BUF struct buf fence = {0};
    while (fence.len <= longest)
        buf_append_byte(&fence, '`');
    buf_format(out, "\n**%s**\n\n%stext\n", heading, buf_string(&fence));
    utf8_escape(out, text, ESCAPE_TEXT);
    buf_format(out, "%s%s\n", view_ends(text, "\n") ? "" : "\n", buf_string(&fence));
}

static void write_answer(struct page *page)
{
    if (page->answer.len)
        write_block(page->out, "Answer", buf_view(&page->answer));
    buf_truncate(&page->answer, 0);
}

static void write_section(struct page *page, const struct section *section, const cJSON *event)
{
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < COUNT_OF(section->fields) && section->fields[i]; i++)
        if (*json_text(event, section->fields[i]))
            buf_format(&text, "%s%s", text.len ? " " : "", json_text(event, section->fields[i]));
    write_answer(page);
    write_block(page->out, section->heading, buf_view(&text));
}

static bool write_event(void *context, const struct message *event)
{
    struct page *page = context;
    if (message_is(event, "assistant_text")) {
        buf_append_string(&page->answer, json_text(event->json, "text"));
    } else if (message_is(event, "notice") && json_true(event->json, "retry")) {
        buf_truncate(&page->answer, 0);
    } else if (message_is(event, "turn_start")) {
        page->in_turn = true;
        buf_format(page->out, "\n## Turn %" PRId64 "\n", json_integer(event->json, "turn", 0));
    } else if (message_is(event, "turn_end")) {
        page->in_turn = false;
        write_answer(page);
        if (!json_is(event->json, "stop_reason", "done"))
            write_block(page->out, "Stopped", view_of(json_text(event->json, "stop_reason")));
    }
    if (message_is(event, "landing") && json_get(event->json, "draft"))
        write_section(page, json_true(event->json, "landed") ? &landed : &unlanded, event->json);
    /* The gate withdraws its request for the draft at each further prompt. */
    if (message_is(event, "approval_request") && json_get(event->json, "draft"))
        page->offer = json_integer(event->json, "request", 0);
    if (message_is(event, "approval") && json_is(event->json, "answer", "cancelled") &&
        json_integer(event->json, "request", -1) == page->offer)
        return true;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (message_is(event, sections[i].type))
            write_section(page, &sections[i], event->json);
    return true;
}

static void end_part(void *context, const char *run, const char *left)
{
    (void)run;
    (void)left;
    struct page *page = context;
    write_answer(page);
    if (page->in_turn)
        buf_append_string(page->out, "\nThis turn did not finish.\n");
    page->in_turn = false;
    page->offer = 0;
}

bool sessions_export(struct buf *out, const struct folders *folders, const cJSON *index, struct error *err)
{
    struct page page = {.out = out};
    buf_format(out, "# Conversation %s\n", json_text(index, "id"));
    write_block(out, "Workspace", view_of(json_text(index, "workspace")));
    bool read = sessions_read(folders, index, write_event, end_part, &page, err);
    buf_free(&page.answer);
    return read;
}
