#include "core/store/journal.h"

#include "core/base/encoding.h"
#include "core/os/lines.h"

#include <stdlib.h>

enum { JOURNAL_FORMAT = 1 };
#define BODY_MEMBER "body_base64"

struct journal {
    struct line_file file;
};

static char *journal_path(const char *folder, const char *run_id)
{
    return string_format("%s/%s.jsonl", folder, run_id);
}

bool journal_open(struct journal **journal, const char *folder, const char *run_id, struct error *err)
{
    AUTO_FREE char *path = journal_path(folder, run_id);
    AUTO_JSON cJSON *header = message_new("journal");
    json_set_integer(header, "format", JOURNAL_FORMAT);
    json_set_string(header, "run_id", run_id);
    *journal = memory_new(1, sizeof **journal);
    if (line_file_create(&(*journal)->file, path, err) && journal_append(*journal, header, VIEW(""), err))
        return true;
    journal_close(*journal);
    *journal = NULL;
    return false;
}

void journal_close(struct journal *journal)
{
    if (journal)
        line_file_close(&journal->file);
    free(journal);
}

bool journal_append(struct journal *journal, const cJSON *event, struct view body, struct error *err)
{
    AUTO_BUF struct buf line = {0};
    json_write(&line, event);
    if (body.len) {
        /* Reopens the object, which saves copying the event. */
        buf_truncate(&line, line.len - 1);
        buf_append_string(&line, ",\"" BODY_MEMBER "\":\"");
        encoding_base64(&line, body);
        buf_append_string(&line, "\"}");
    }
    return buf_append_capped(&line, VIEW("\n"), JSON_MAX_BYTES, "an event for the journal", err) &&
           line_file_append(&journal->file, buf_view(&line), err);
}

static bool decode(struct message *event, struct view line, struct error *err)
{
    if (!json_parse_object(&event->json, line, err))
        return false;
    if (!encoding_from_base64(&event->body, view_of(json_string(event->json, BODY_MEMBER))))
        return error_set(err, ERROR_INVALID, "its body is not base64");
    cJSON_DeleteItemFromObjectCaseSensitive(event->json, BODY_MEMBER);
    return true;
}

static bool is_known_header(const struct message *header)
{
    return message_is(header, "journal") && json_integer(header->json, "format", 0) == JOURNAL_FORMAT;
}

bool journal_read(const char *folder, const char *run_id, journal_visitor *visit, void *context, struct error *err)
{
    AUTO_FREE char *path = journal_path(folder, run_id);
    AUTO_LINE_READER struct line_reader reader = {0};
    if (!line_reader_open(&reader, path, JSON_MAX_BYTES, err))
        return false;
    for (size_t number = 1;; number++) {
        AUTO_MESSAGE struct message event = {0};
        struct view line = {0};
        enum line_state state = line_reader_next(&reader, &line, err);
        if (state == LINE_END || state == LINE_TORN)
            return true;
        if (state == LINE_FAILED || !decode(&event, line, err))
            return error_prefix(err, "%s is damaged at line %zu", path, number);
        if (number == 1 && !is_known_header(&event))
            return error_set(err, ERROR_INVALID,
                             "%s is not a journal of format %d; a newer Holdfast may have written it", path,
                             JOURNAL_FORMAT);
        if (number > 1 && !visit(context, &event))
            return true;
    }
}
