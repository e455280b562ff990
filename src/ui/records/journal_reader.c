#include "ui/records/journal_reader.h"

#include "core/base/base64.h"
#include "core/base/base64_decode.h"
#include "core/os/file.h"
#include "core/os/line_reader.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool journal_decode(struct message *event, struct view line, struct error *err)
{
    if (!json_parse_object(&event->json, line, err))
        return false;
    if (!base64_decode(&event->body, view_of(json_string(event->json, JOURNAL_BODY))))
        return error_set(err, ERROR_INVALID, "its body is not base64");
    cJSON_DeleteItemFromObjectCaseSensitive(event->json, JOURNAL_BODY);
    return true;
}

static bool journal_knows_header(const struct message *header)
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
        if (state == LINE_FAILED || !journal_decode(&event, line, err))
            return error_prefix(err, "%s is damaged at line %zu", path, number);
        if (number == 1 && !journal_knows_header(&event))
            return error_set(err, ERROR_INVALID,
                             "%s is not a journal of format %d; a newer Holdfast may have written it", path,
                             JOURNAL_FORMAT);
        if (number > 1 && !visit(context, &event))
            return true;
    }
}

static bool journal_keep_first(void *first, const struct message *event)
{
    *(cJSON **)first = json_copy(event->json);
    return false;
}

bool journal_find(char **run_id, struct line_reader *reader, const char *folder, const char *prefix,
                  const char *workspace, struct error *err)
{
    AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_STRINGS struct strings names = {0};
    if (fd >= 0 && !fd_list(&names, fd, folder, err))
        return false;
    for (size_t i = names.count; i--;) {
        char *id = names.items[i];
        AUTO_JSON cJSON *start = NULL;
        id[strcspn(id, ".")] = '\0';
        if (!string_starts(id, prefix) || (workspace && !(journal_read(folder, id, journal_keep_first, &start, err) &&
                                                          json_is(start, "workspace", workspace))))
            continue;
        *run_id = string_copy(id);
        AUTO_FREE char *path = journal_path(folder, id);
        return line_reader_open(reader, path, JSON_MAX_BYTES, err);
    }
    return error_set(err, ERROR_NOT_FOUND, "there is no run %s%s", workspace ? "in " : "",
                     workspace ? workspace : prefix);
}

bool journal_follow(struct line_reader *reader, struct message *event, struct error *err)
{
    struct view line = {0};
    enum line_state state = line_reader_next(reader, &line, err);
    /* The writer may finish a torn line or take it back, so it is read afresh. */
    if (state == LINE_END || state == LINE_TORN)
        return lseek(reader->fd, -(off_t)line.len, SEEK_CUR) >= 0 || error_errno(err, "cannot read %s", reader->path);
    if (state == LINE_FAILED || !journal_decode(event, line, err))
        return error_prefix(err, "%s is damaged", reader->path);
    return !message_is(event, "journal") || journal_knows_header(event) ||
           error_set(err, ERROR_INVALID, "%s is not a journal of format %d", reader->path, JOURNAL_FORMAT);
}
