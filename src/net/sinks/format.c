#include "net/sinks/format.h"

#include "core/base/json.h"
#include "core/base/json_raw.h"
#include "core/base/json_repair.h"
#include "core/os/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_-"
enum { FACILITY_AUTHPRIV = 10, SEVERITY_INFO = 6, OTLP_SEVERITY_INFO = 9, LONGEST_NAME = 32 };

/* What goes into headers. The log is a file that anyone may have changed, so only expected shapes are taken. */
struct labels {
    char type[LONGEST_NAME + 1];
    struct timestamp time; /* empty if unknown */
};

static bool format_is_name(const char *text)
{
    size_t length = strspn(text, NAME_LETTERS);
    return length > 0 && length <= LONGEST_NAME && !text[length];
}

static bool format_is_time(struct view text)
{
    static const char shape[] = "0000-00-00T00:00:00.000Z";
    bool fits = text.len == strlen(shape);
    for (size_t i = 0; fits && i < text.len; i++)
        fits = shape[i] == '0' ? text.data[i] >= '0' && text.data[i] <= '9' : text.data[i] == shape[i];
    return fits;
}

static struct labels format_labels_of(const struct spool_piece *piece)
{
    struct labels labels = {.type = "part"};
    AUTO_BUF struct buf type = {0};
    AUTO_BUF struct buf time = {0};
    struct error invalid;
    if (!piece->whole || !json_validate(piece->text, &invalid))
        return labels;
    if (json_unquote(&type, json_raw_member(piece->text, "type")) && format_is_name(buf_string(&type)))
        memcpy(labels.type, buf_string(&type), type.len + 1);
    if (json_unquote(&time, json_raw_member(piece->text, "ts")) && format_is_time(buf_view(&time)))
        memcpy(labels.time.text, buf_string(&time), time.len + 1);
    return labels;
}

static const char *format_run_of(const struct sink_origin *origin)
{
    return format_is_name(origin->run_id) ? origin->run_id : "-";
}

void sink_format_syslog(struct buf *out, const struct sink_origin *origin, const struct spool_piece *piece)
{
    struct labels labels = format_labels_of(piece);
    buf_format(out, "<%d>1 %s %s holdfast %s %s - ", FACILITY_AUTHPRIV * 8 + SEVERITY_INFO,
               *labels.time.text ? labels.time.text : "-", origin->host, format_run_of(origin), labels.type);
    buf_append(out, piece->text);
}

/* A piece holds no newline, so the protocol's simple form serves. */
void sink_format_journald(struct buf *out, const struct sink_origin *origin, const struct spool_piece *piece)
{
    buf_format(out,
               "PRIORITY=%d\nSYSLOG_FACILITY=%d\nSYSLOG_IDENTIFIER=holdfast\n"
               "HOLDFAST_RUN=%s\nHOLDFAST_TYPE=%s\nHOLDFAST_OFFSET=%" PRIu64 "\nMESSAGE=",
               SEVERITY_INFO, FACILITY_AUTHPRIV, format_run_of(origin), format_labels_of(piece).type, piece->offset);
    buf_append(out, piece->text);
    buf_append_byte(out, '\n');
}

static int64_t format_field_of(const struct timestamp *time, size_t start, size_t length)
{
    uint64_t number = 0;
    return view_to_number((struct view){time->text + start, length}, &number) ? (int64_t)number : 0;
}

/* With years that start in March, the leap day comes last and the months follow one formula. */
static int64_t format_milliseconds_of(const struct timestamp *time)
{
    enum { DAYS_BEFORE_1970 = 719468 };
    int64_t month = format_field_of(time, 5, 2);
    int64_t year = format_field_of(time, 0, 4) - (month < 3);
    int64_t days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5 +
                   format_field_of(time, 8, 2) - 1 - DAYS_BEFORE_1970;
    int64_t minutes = (days * 24 + format_field_of(time, 11, 2)) * 60 + format_field_of(time, 14, 2);
    return (minutes * 60 + format_field_of(time, 17, 2)) * 1000 + format_field_of(time, 20, 3);
}

static void format_add_attribute(cJSON *list, const char *key, const char *kind, const char *value)
{
    cJSON *attribute = json_set(list, NULL, json_new_object());
    json_set_string(attribute, "key", key);
    json_set_string(json_set(attribute, "value", json_new_object()), kind, value);
}

static void format_set_time(cJSON *record, const char *name, int64_t milliseconds)
{
    AUTO_FREE char *nanoseconds = string_format("%" PRId64 "000000", milliseconds);
    if (milliseconds > 0)
        json_set_string(record, name, nanoseconds);
}

static cJSON *format_new_log_record(const struct sink_origin *origin, const struct spool_piece *piece)
{
    struct labels labels = format_labels_of(piece);
    AUTO_FREE char *offset = string_format("%" PRIu64, piece->offset);
    cJSON *record = json_new_object();
    format_set_time(record, "timeUnixNano", *labels.time.text ? format_milliseconds_of(&labels.time) : 0);
    format_set_time(record, "observedTimeUnixNano", origin->now_ms);
    json_set_integer(record, "severityNumber", OTLP_SEVERITY_INFO);
    json_set_view(json_set(record, "body", json_new_object()), "stringValue", piece->text);
    cJSON *attributes = json_set(record, "attributes", json_new_array());
    format_add_attribute(attributes, "holdfast.run", "stringValue", format_run_of(origin));
    format_add_attribute(attributes, "holdfast.type", "stringValue", labels.type);
    format_add_attribute(attributes, "holdfast.offset", "intValue", offset);
    return record;
}

static cJSON *format_add_only_item(cJSON *parent, const char *list)
{
    return json_set(json_set(parent, list, json_new_array()), NULL, json_new_object());
}

void sink_format_otlp(struct buf *out, const struct sink_origin *origin, const struct spool_batch *batch)
{
    AUTO_JSON cJSON *request = json_new_object();
    cJSON *logs = format_add_only_item(request, "resourceLogs");
    cJSON *attributes = json_set(json_set(logs, "resource", json_new_object()), "attributes", json_new_array());
    format_add_attribute(attributes, "service.name", "stringValue", "holdfast");
    format_add_attribute(attributes, "host.name", "stringValue", origin->host);
    cJSON *scoped = format_add_only_item(logs, "scopeLogs");
    json_set_string(json_set(scoped, "scope", json_new_object()), "name", "holdfast.audit");
    cJSON *records = json_set(scoped, "logRecords", json_new_array());
    for (size_t i = 0; i < batch->count; i++)
        json_set(records, NULL, format_new_log_record(origin, &batch->pieces[i]));
    json_write(out, request);
}

uint64_t sink_otlp_rejected(struct view answer)
{
    AUTO_BUF struct buf repaired = {0};
    struct error invalid;
    json_repair(&repaired, answer);
    if (!json_validate(buf_view(&repaired), &invalid))
        return 0;
    struct view partial = json_raw_member(view_trim(buf_view(&repaired)), "partialSuccess");
    struct view raw = json_raw_member(partial, "rejectedLogRecords");
    /* A 64-bit number may come as a string or as a number. */
    AUTO_BUF struct buf digits = {0};
    uint64_t count = 0;
    return view_to_number(json_unquote(&digits, raw) ? buf_view(&digits) : raw, &count) ? count : 0;
}
