#include "core/store/journal.h"

#include "core/base/base64.h"

#include <stdlib.h>

struct journal {
    struct line_file file;
};

char *journal_path(const char *folder, const char *run_id)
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
        buf_append_string(&line, ",\"" JOURNAL_BODY "\":\"");
        base64_encode(&line, body);
        buf_append_string(&line, "\"}");
    }
    return buf_append_capped(&line, VIEW("\n"), JSON_MAX_BYTES, "an event for the journal", err) &&
           line_file_append(&journal->file, buf_view(&line), err);
}
