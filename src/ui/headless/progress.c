#include "ui/headless/progress.h"

#include "core/base/escape.h"
#include "ui/headless/drafts_text.h"

#include <inttypes.h>

#define NARRATION_BYTES KIB(64)

static void write_line(struct buf *out, const char *label, struct view text)
{
    buf_append_string(out, label);
    utf8_escape(out, text, ESCAPE_LINE);
    buf_append_byte(out, '\n');
}

void progress_complain(struct printer *printer, const char *label, const char *message)
{
    if (!*message || view_is(buf_view(&printer->complaint), message))
        return;
    buf_truncate(&printer->complaint, 0);
    buf_append_string(&printer->complaint, message);
    buf_append_string(&printer->err, "holdfast: ");
    write_line(&printer->err, label, view_of(message));
}

void progress_failure(struct printer *printer, const cJSON *result)
{
    const char *message = json_text(json_get(result, "error"), "message");
    if (*message)
        progress_complain(printer, "", message);
    else if (!json_is(result, "stop_reason", "done") && !printer->reader_left)
        progress_complain(printer, "stopped: ", json_text(result, "stop_reason"));
}

static void drop_narration(struct printer *printer)
{
    excerpt_free(&printer->narration);
    printer->narration = (struct excerpt){0};
}

/* Each line is marked, so that the model cannot write one that passes for Holdfast's. */
static void print_narration(struct printer *printer)
{
    AUTO_BUF struct buf text = {0};
    if (printer->narration.total)
        excerpt_write(&text, &printer->narration);
    drop_narration(printer);
    for (struct view rest = view_trim(buf_view(&text)), line; view_split(&rest, '\n', &line);) {
        buf_append_string(&printer->err, "> ");
        utf8_escape(&printer->err, line, ESCAPE_TEXT);
        buf_append_byte(&printer->err, '\n');
    }
}

static void progress_on_assistant_text(struct printer *printer, const cJSON *event)
{
    printer->narration.cap = NARRATION_BYTES;
    excerpt_add(&printer->narration, view_of(json_text(event, "text")));
}

static void progress_on_tool_call(struct printer *printer, const cJSON *event)
{
    print_narration(printer);
    buf_truncate(&printer->complaint, 0);
    AUTO_JSON cJSON *arguments = NULL;
    AUTO_BUF struct buf text = {0};
    buf_append_string(&text, json_text(event, "tool"));
    if (json_parse_object(&arguments, view_of(json_text(event, "arguments")), NULL)) {
        static const char *const shown[] = {"pattern", "path", "glob"};
        for (size_t i = 0; i < COUNT_OF(shown); i++)
            if (*json_text(arguments, shown[i]))
                buf_format(&text, " %s", json_text(arguments, shown[i]));
    }
    write_line(&printer->err, "* ", buf_view(&text));
}

static void progress_on_tool_result(struct printer *printer, const cJSON *event)
{
    struct view text = view_of(json_text(event, "text"));
    if (!json_true(event, "ok") && !printer->complaint.len)
        write_line(&printer->err, "  failed: ", view_slice(text, 0, view_find_byte(text, '\n')));
}

static void progress_on_violation(struct printer *printer, const cJSON *event)
{
    progress_complain(printer, "refused: ", json_text(event, "message"));
}

static void progress_on_exec_start(struct printer *printer, const cJSON *event)
{
    if (json_get(event, "server"))
        return;
    AUTO_FREE char *job = string_format("  job %" PRId64 " $ ", json_integer(event, "job", 0));
    buf_append_string(&printer->err, json_get(event, "job") ? job : "  $ ");
    utf8_escape(&printer->err, view_of(json_text(event, "command")), ESCAPE_EXACT);
    buf_append_byte(&printer->err, '\n');
    if (json_is(event, "access", "direct"))
        buf_append_string(&printer->err, "  direct: it writes to the workspace unreviewed, with no undo\n");
}

static void progress_on_exec_end(struct printer *printer, const cJSON *event)
{
    if (json_get(event, "server"))
        return;
    double seconds = json_number(event, "duration_ms", 0) / 1000;
    if (json_get(event, "job") && !json_is(event, "outcome", "not_run"))
        buf_format(&printer->err, "  job %" PRId64 ":", json_integer(event, "job", 0));
    if (json_is(event, "outcome", "exited"))
        buf_format(&printer->err, "  exit %" PRId64 " after %.1f s\n", json_integer(event, "exit_code", 0), seconds);
    else if (!json_is(event, "outcome", "not_run"))
        buf_format(&printer->err, "  stopped after %.1f s\n", seconds);
}

static void progress_on_file_change(struct printer *printer, const cJSON *event)
{
    /* The result lists them. */
    if (printer->command == COMMAND_UNDO || printer->command == COMMAND_DRAFTS_LAND)
        return;
    AUTO_FREE char *text = string_format("%s %s", json_text(event, "change"), json_text(event, "path"));
    write_line(&printer->err, "  ", view_of(text));
}

static void progress_on_draft_change(struct printer *printer, const cJSON *event)
{
    const char *change = json_true(event, "ignored") ? "ignored output in" : json_text(event, "change");
    AUTO_FREE char *text = string_format("%s %s", change, json_text(event, "path"));
    write_line(&printer->err, "  in the draft: ", view_of(text));
}

static void print_summary(struct printer *printer, const cJSON *summary)
{
    struct view git = view_of(json_text(summary, "git"));
    for (struct view line; view_split(&git, '\n', &line);)
        write_line(&printer->err, "  git: ", line);
    const cJSON *folders = json_array(summary, "ignored");
    const cJSON *sum;
    cJSON_ArrayForEach(sum, folders) {
        const char *folder = json_text(sum, "folder");
        AUTO_FREE char *text = string_format("%s%s: %" PRId64 " added, %" PRId64 " modified, %" PRId64 " removed",
                                             folder, *folder ? "/" : "other folders", json_integer(sum, "added", 0),
                                             json_integer(sum, "modified", 0), json_integer(sum, "removed", 0));
        write_line(&printer->err, "  ignored files in ", view_of(text));
    }
}

static void progress_on_landing(struct printer *printer, const cJSON *event)
{
    const char *message = json_text(event, "message");
    bool of_command = json_get(event, "parent") != NULL;
    printer->stepped |= json_true(event, "landed") || json_true(event, "drafted");
    if (printer->command == COMMAND_EXEC) {
        /* Every other reason comes with the result. */
        if (json_is(event, "kind", "usage"))
            progress_complain(printer, "the command's changes were thrown away: ", message);
    } else if (json_true(event, "drafted")) {
        buf_append_string(&printer->err, of_command ? "  its changes are in the draft\n" : "");
    } else if (json_true(event, "landed") && printer->command != COMMAND_DRAFTS_LAND) {
        print_summary(printer, json_get(event, "summary"));
        buf_append_string(&printer->err, of_command ? "  its changes landed\n" : "");
    } else if (of_command) {
        progress_complain(printer, "", message);
        buf_append_string(&printer->err, json_true(event, "spared") ? "  its changes are kept for another try\n"
                                                                    : "  its changes were all discarded\n");
    }
}

static void progress_on_notice(struct printer *printer, const cJSON *event)
{
    if (json_true(event, "retry"))
        drop_narration(printer);
    if (json_is(event, "level", "warning"))
        write_line(&printer->err, "holdfast: warning: ", view_of(json_text(event, "message")));
    else if (printer->command != COMMAND_EXEC)
        write_line(&printer->err, "holdfast: ", view_of(json_text(event, "message")));
}

static void progress_on_instructions(struct printer *printer, const cJSON *event)
{
    const char *path = json_text(event, "path");
    write_line(&printer->err,
               json_is(event, "kind", "skill_offered") ? "  skill on offer: " : "  instructions: ", view_of(path));
    if (json_integer(event, "hidden", 0))
        write_line(&printer->err, "holdfast: warning: hidden characters in ", view_of(path));
}

static void progress_on_plan(struct printer *printer, const cJSON *event)
{
    const cJSON *steps = json_array(event, "steps");
    const cJSON *step;
    cJSON_ArrayForEach(step, steps) {
        const char *box = json_is(step, "status", "in_progress") ? "> [>] " : "> [ ] ";
        write_line(&printer->err, json_is(step, "status", "completed") ? "> [x] " : box,
                   view_of(json_text(step, "text")));
    }
}

static void progress_on_question(struct printer *printer, const cJSON *event)
{
    write_line(&printer->err, "> ", view_of(json_text(event, "text")));
    buf_append_string(&printer->err, "  nobody can answer in this run\n");
}

static void progress_on_compaction(struct printer *printer, const cJSON *event)
{
    buf_format(&printer->err, "holdfast: compacted the conversation from %.1f to %.1f KiB, %s\n",
               json_number(event, "bytes_before", 0) / 1024, json_number(event, "bytes_after", 0) / 1024,
               json_is(event, "method", "trim") ? "by trimming it" : "with a summary");
}

static void progress_on_pinned(struct printer *printer, const cJSON *event)
{
    if (printer->write_pin)
        printer->write_pin(&printer->err, event);
}

static void progress_on_error(struct printer *printer, const cJSON *event)
{
    progress_complain(printer, "", json_text(event, "message"));
}

static void progress_on_run_start(struct printer *printer, const cJSON *event)
{
    printer->lands_output = json_is(event, "mode", mode_names[MODE_AUTO]);
}

/* A command that changed nothing has only its own output. What `auto` leaves behind has had a notice. */
static void progress_advise(struct printer *printer, const cJSON *result)
{
    bool landed = printer->command == COMMAND_DRAFTS_LAND && json_true(result, "ok");
    if (printer->command != COMMAND_RUN && !landed && !(printer->command == COMMAND_EXEC && printer->stepped))
        return;
    if (json_get(result, "draft"))
        drafts_text_advise(&printer->err, json_get(result, "draft"));
    if (json_get(result, "draft_output") && !printer->lands_output)
        drafts_text_advise_output(&printer->err, json_get(result, "draft_output"));
}

static void progress_on_result(struct printer *printer, const cJSON *event)
{
    struct view answer = view_of(printer->command == COMMAND_EXEC ? "" : json_text(event, "output"));
    utf8_escape(&printer->out, answer, ESCAPE_TEXT);
    if (answer.len && !view_ends(answer, "\n"))
        buf_append_byte(&printer->out, '\n');
    /* An answer that broke off is not lost. */
    if (!answer.len)
        print_narration(printer);
    progress_failure(printer, event);
    progress_advise(printer, event);
}

void progress_add(struct printer *printer, enum event_kind kind, const cJSON *event)
{
    static const struct {
        enum event_kind kind;
        bool in_exec; /* `exec` adds to the command's own output only what went wrong */
        void (*print)(struct printer *printer, const cJSON *event);
    } printers[] = {
        {EVENT_ASSISTANT_TEXT, false, progress_on_assistant_text},
        {EVENT_TOOL_CALL, false, progress_on_tool_call},
        {EVENT_TOOL_RESULT, false, progress_on_tool_result},
        {EVENT_EXEC_START, false, progress_on_exec_start},
        {EVENT_EXEC_END, false, progress_on_exec_end},
        {EVENT_FILE_CHANGE, false, progress_on_file_change},
        {EVENT_DRAFT_CHANGE, false, progress_on_draft_change},
        {EVENT_INSTRUCTIONS, false, progress_on_instructions},
        {EVENT_PLAN, false, progress_on_plan},
        {EVENT_QUESTION, false, progress_on_question},
        {EVENT_APPROVAL_REQUEST, false, progress_on_pinned},
        {EVENT_MCP_PIN, false, progress_on_pinned},
        {EVENT_RUN_START, true, progress_on_run_start},
        {EVENT_LANDING, true, progress_on_landing},
        {EVENT_POLICY_VIOLATION, true, progress_on_violation},
        {EVENT_NOTICE, true, progress_on_notice},
        {EVENT_COMPACTION, true, progress_on_compaction},
        {EVENT_ERROR, true, progress_on_error},
        {EVENT_RESULT, true, progress_on_result},
    };
    for (size_t i = 0; i < COUNT_OF(printers); i++)
        if (printers[i].kind == kind && (printers[i].in_exec || printer->command != COMMAND_EXEC))
            printers[i].print(printer, event);
}
