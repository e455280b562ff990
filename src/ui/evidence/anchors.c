#include "ui/evidence/anchors.h"

#include "core/base/encoding.h"
#include "core/base/json_raw.h"
#include "core/base/json_repair.h"
#include "core/decide/audit/audit.h"
#include "core/decide/audit/signed_line.h"
#include "core/os/line_reader.h"
#include "ui/evidence/public_key.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Within a record's strings the quotes are escaped, so no path or rule can pose as either. */
#define RECORD_START "{\"seq\":"
#define SEAL_TYPE "\"type\":\"" AUDIT_SEAL "\",\"prev\":"
enum { MOST_SEALS = 1000000, LONGEST_RUN_ID = 128 };

static struct anchored_run *run_named(struct anchors *anchors, struct view id)
{
    void **slot = map_slot(&anchors->by_id, id);
    if (!*slot) {
        struct anchored_run *run = *slot = memory_new(1, sizeof *run);
        run->id = view_copy(id);
        anchors->runs = memory_grow(anchors->runs, anchors->count, sizeof(struct anchored_run *));
        anchors->runs[anchors->count++] = run;
    }
    return *slot;
}

/* Whoever signed it counts: with the installation's key alone, replacing that key would hide the runs before. */
static bool add_seal(struct anchors *anchors, struct view line, struct error *err)
{
    struct anchor anchor = {.digest = digest_of(line)};
    struct public_key key = {0};
    AUTO_BUF struct buf id = {0};
    if (map_has(&anchors->seen, view_of(anchor.digest.hex)))
        return true;
    if (!json_validate(line, err) || !signed_line_check(line, &key, err))
        return error_set(err, ERROR_CHECK, "the copy of a seal is damaged: %s", err->message);
    if (!view_to_number(json_raw_member(line, "seq"), &anchor.seq) ||
        !json_unquote(&id, json_raw_member(line, "run_id")) || id.len > LONGEST_RUN_ID)
        return error_set(err, ERROR_CHECK, "a seal lacks its seq or its run");
    if (anchors->seen.count >= MOST_SEALS)
        return error_set(err, ERROR_LIMIT, "there are more than %d seals; split the file", MOST_SEALS);
    *map_slot(&anchors->seen, view_of(anchor.digest.hex)) = anchors;
    struct anchored_run *run = run_named(anchors, buf_view(&id));
    *ARRAY_PUSH(run->seals, run->count) = anchor;
    return true;
}

/* A message, perhaps after a syslog header. */
static bool read_message(struct anchors *anchors, struct view text, struct error *err)
{
    struct view record = view_trim(view_from(text, view_find(text, VIEW(RECORD_START))));
    return view_find(record, VIEW(SEAL_TYPE)) == NOT_FOUND || add_seal(anchors, record, err);
}

/* The validator limits the depth. */
static bool read_value(struct anchors *anchors, struct view value, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    if (json_unquote(&text, value))
        return read_message(anchors, buf_view(&text), err);
    if (view_starts(value, RECORD_START))
        return read_message(anchors, value, err);
    struct view item;
    for (struct json_cursor cursor = json_cursor_of(value); json_cursor_next(&cursor, NULL, &item);)
        if (!read_value(anchors, item, err))
            return false;
    return true;
}

static bool read_line(struct anchors *anchors, struct view line, struct error *err)
{
    AUTO_BUF struct buf json = {0};
    struct error invalid;
    line = view_trim(encoding_unmarked(line));
    if (view_find(line, VIEW(AUDIT_SEAL)) == NOT_FOUND)
        return true;
    /* In indented JSON, a line is one member. */
    bool member = view_starts(line, "\"");
    buf_append_string(&json, member ? "{" : "");
    json_repair(&json, view_slice(line, 0, line.len - (member && view_ends(line, ","))));
    buf_append_string(&json, member ? "}" : "");
    if (json_validate(buf_view(&json), &invalid))
        return read_value(anchors, buf_view(&json), err);
    if (view_starts(line, "{\"resourceLogs\"") || view_starts(line, "{\"__CURSOR\""))
        return error_set(err, ERROR_CHECK, "it may hold a seal, but is damaged: %s", invalid.message);
    return read_message(anchors, line, err);
}

static int by_seq(const void *left, const void *right)
{
    uint64_t first = ((const struct anchor *)left)->seq;
    uint64_t second = ((const struct anchor *)right)->seq;
    return (first > second) - (first < second);
}

bool anchors_load(struct anchors *anchors, const char *path, struct error *err)
{
    AUTO_LINE_READER struct line_reader reader = {0};
    if (!line_reader_open(&reader, path, JSON_MAX_BYTES, err))
        return false;
    struct view line;
    enum line_state state;
    for (uint64_t number = 1; (state = line_reader_next(&reader, &line, err)) != LINE_END; number++) {
        if (state == LINE_FAILED)
            return false;
        if (number == 1 && encoding_is_utf16(line))
            return error_set(err, ERROR_INVALID, "%s is UTF-16; save it as UTF-8", path);
        if (!read_line(anchors, line, err))
            return error_prefix(err, "%s, line %" PRIu64, path, number);
        if (state == LINE_TORN)
            break;
    }
    for (size_t i = 0; i < anchors->count; i++)
        qsort(anchors->runs[i]->seals, anchors->runs[i]->count, sizeof(struct anchor), by_seq);
    return anchors->count > 0 ||
           error_set(err, ERROR_CHECK, "%s holds no seal; give it syslog lines, journal JSON, OTLP JSON or seals",
                     path);
}

void anchors_free(struct anchors *anchors)
{
    for (size_t i = 0; i < anchors->count; i++) {
        free(anchors->runs[i]->id);
        free(anchors->runs[i]->seals);
        free(anchors->runs[i]);
    }
    free(anchors->runs);
    map_free(&anchors->by_id, NULL);
    map_free(&anchors->seen, NULL);
    *anchors = (struct anchors){0};
}

const struct anchored_run *anchors_find(const struct anchors *anchors, const char *id)
{
    return map_get(&anchors->by_id, view_of(id));
}

bool anchors_compare(const struct anchored_run *run, const char *path, struct error *err)
{
    AUTO_LINE_READER struct line_reader reader = {0};
    if (!line_reader_open(&reader, path, JSON_MAX_BYTES, err))
        return err->kind == ERROR_NOT_FOUND ? error_set(err, ERROR_CHECK, "line 1: the log is gone") : false;
    struct view line = {0};
    uint64_t lines = 0;
    for (const struct anchor *seal = run->seals; seal != END_OF(run->seals, run->count); seal++) {
        for (; lines <= seal->seq; lines++) {
            enum line_state state = line_reader_next(&reader, &line, err);
            if (state == LINE_FAILED)
                return false;
            if (state != LINE_WHOLE)
                return error_set(err, ERROR_CHECK, "line %" PRIu64 ": the log ends before the seal that was kept",
                                 lines + 1);
        }
        struct digest found = digest_of(line);
        if (!digest_equal(&found, &seal->digest))
            return error_set(err, ERROR_CHECK,
                             "line %" PRIu64 ": it is not the seal that was kept, so the log was "
                             "rewritten at or before it",
                             lines);
    }
    return true;
}
