#include "sandbox/tree/undo/undo_log.h"

#include "core/base/map.h"
#include "core/proto/names.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const record_kinds[] = {"change", "direct", "undo", "redo", NULL};
static const char *const node_kinds[] = {"absent", "file", "link", "folder", NULL};
static const char *const ranks[] = {"own", "ignored", "output", NULL};

enum undo_rank undo_entry_claim(const struct undo_entry *entry)
{
    return entry->spare ? RANK_OUTPUT : entry->rank;
}

bool undo_is_same_step(const struct undo_record *left, const struct undo_record *right)
{
    return left->step == right->step && string_equal(left->run, right->run);
}

void undo_record_free(struct undo_record *record)
{
    for (size_t i = 0; i < record->count; i++) {
        free(record->entries[i].name);
        free(record->entries[i].attributes);
        free(record->entries[i].versions);
    }
    for (size_t i = 0; i < record->part_count; i++) {
        free(record->parts[i].run);
        free(record->parts[i].label);
    }
    free(record->parts);
    free(record->draft);
    free(record->entries);
    free(record->id);
    free(record->run);
    free(record->label);
    strings_free(&record->reverts);
    *record = (struct undo_record){0};
}

void undo_log_free(struct undo_log *log)
{
    for (size_t i = 0; i < log->count; i++)
        undo_record_free(&log->records[i]);
    free(log->records);
    *log = (struct undo_log){0};
}

/* A name need not be UTF-8, and JSON must be. */
static char *encode_name(const char *name)
{
    struct buf text = {0};
    for (const unsigned char *byte = (const unsigned char *)name; *byte; byte++)
        if (*byte == '%' || *byte > '~')
            buf_format(&text, "%%%02x", *byte);
        else
            buf_append_byte(&text, (char)*byte);
    return buf_take(&text);
}

static char *decode_name(const char *text)
{
    struct buf name = {0};
    for (; *text; text++) {
        bool escaped = *text == '%' && text[1] && text[2];
        buf_append_byte(&name, (char)(escaped ? strtol((char[]){text[1], text[2], 0}, NULL, 16) : *text));
        text += escaped ? 2 : 0;
    }
    return buf_take(&name);
}

static void write_node(cJSON *parent, const char *name, const struct node *node)
{
    if (node->kind == NODE_ABSENT)
        return;
    cJSON *json = json_set(parent, name, json_new_object());
    json_set_string(json, "kind", node_kinds[node->kind]);
    json_set_integer(json, "mode", node->mode);
    json_set_integer(json, "size", (int64_t)node->size);
    json_set_string(json, "sha256", node->digest.hex[0] ? node->digest.hex : NULL);
    if (node->compiled)
        json_set_bool(json, "compiled", true);
    /* As text, since a JSON number cannot hold it exactly. */
    AUTO_FREE char *modified = node->modified_ns ? string_format("%" PRId64, node->modified_ns) : NULL;
    json_set_string(json, "modified", modified);
}

static bool read_node(struct node *node, const cJSON *json)
{
    if (!json)
        return true;
    int kind = name_index(node_kinds, json_text(json, "kind"));
    if (kind < 0)
        return false;
    node->kind = (enum node_kind)kind;
    node->mode = (unsigned)json_integer(json, "mode", 0) & 0777;
    node->size = (uint64_t)json_integer(json, "size", 0);
    node->compiled = json_true(json, "compiled");
    node->modified_ns = strtoll(json_text(json, "modified"), NULL, 10);
    return !json_get(json, "sha256") || digest_parse(&node->digest, json_text(json, "sha256"));
}

static cJSON *line_new(void)
{
    cJSON *json = json_new_object();
    json_set_integer(json, "version", UNDO_FORMAT);
    return json;
}

static void write_parts(cJSON *json, const struct undo_record *record)
{
    cJSON *parts = json_set(json, "parts", json_new_array());
    for (const struct undo_part *part = record->parts; part != END_OF(record->parts, record->part_count); part++) {
        cJSON *item = json_set(parts, NULL, json_new_object());
        json_set_string(item, "run", part->run);
        json_set_integer(item, "step", part->step);
        json_set_integer(item, "began", part->began_ms);
        json_set_integer(item, "time", part->made_ms);
        json_set_view(item, "label", view_of(part->label));
        if (part->by_tool)
            json_set_bool(item, "tool", true);
    }
}

static void write_versions(cJSON *json, const struct undo_entry *entry)
{
    if (entry->part)
        json_set_integer(json, "part", (int64_t)entry->part);
    if (entry->joined)
        json_set_bool(json, "joined", true);
    cJSON *versions = entry->version_count ? json_set(json, "versions", json_new_array()) : NULL;
    for (size_t i = 0; i < entry->version_count; i++) {
        cJSON *item = json_set(versions, NULL, json_new_object());
        json_set_integer(item, "part", (int64_t)entry->versions[i].part);
        write_node(item, "before", &entry->versions[i].before);
    }
}

void undo_record_write(struct buf *out, const struct undo_record *record)
{
    AUTO_JSON cJSON *json = line_new();
    json_set_string(json, "kind", record_kinds[record->kind]);
    json_set_string(json, "id", record->id);
    json_set_string(json, "run", record->run);
    json_set_integer(json, "step", record->step);
    json_set_integer(json, "began", record->began_ms);
    json_set_integer(json, "time", record->time_ms);
    if (record->by_tool)
        json_set_bool(json, "tool", true);
    if (record->in_conversation)
        json_set_bool(json, "conversation", true);
    json_set_view(json, "label", view_of(record->label));
    json_set_strings(json, "reverts", &record->reverts);
    if (record->part_count)
        write_parts(json, record);
    cJSON *entries = json_set(json, "entries", json_new_array());
    for (size_t i = 0; i < record->count; i++) {
        const struct undo_entry *entry = &record->entries[i];
        cJSON *item = json_set(entries, NULL, json_new_object());
        AUTO_FREE char *name = encode_name(entry->name);
        json_set_string(item, "path", name);
        write_node(item, "before", &entry->before);
        write_node(item, "after", &entry->after);
        if (entry->unkept)
            json_set_bool(item, "unkept", true);
        if (entry->spare)
            json_set_bool(item, "spare", true);
        if (entry->rank != RANK_OWN)
            json_set_string(item, "rank", ranks[entry->rank]);
        json_set_string(item, "attributes", entry->attributes);
        write_versions(item, entry);
    }
    json_write(out, json);
    buf_append_byte(out, '\n');
}

void undo_outcome_write(struct buf *out, const char *id, bool landed)
{
    AUTO_JSON cJSON *json = line_new();
    json_set_string(json, "outcome", id);
    json_set_bool(json, "landed", landed);
    json_write(out, json);
    buf_append_byte(out, '\n');
}

bool undo_log_ends_settled(struct view tail)
{
    return view_ends(tail, "\"landed\":true}\n") || view_ends(tail, "\"landed\":false}\n");
}

static void read_parts(struct undo_record *record, const cJSON *json)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, json_array(json, "parts")) {
        *ARRAY_PUSH(record->parts, record->part_count) =
            (struct undo_part){.run = string_copy(json_text(item, "run")),
                               .step = json_integer(item, "step", 0),
                               .began_ms = json_integer(item, "began", 0),
                               .made_ms = json_integer(item, "time", 0),
                               .label = string_copy(json_text(item, "label")),
                               .by_tool = json_true(item, "tool")};
    }
}

static bool read_versions(struct undo_entry *entry, const cJSON *json, size_t part_count)
{
    const cJSON *item = NULL;
    entry->part = (size_t)json_integer(json, "part", 0);
    entry->joined = json_true(json, "joined");
    cJSON_ArrayForEach(item, json_array(json, "versions")) {
        struct undo_version *version = ARRAY_PUSH(entry->versions, entry->version_count);
        version->part = (size_t)json_integer(item, "part", 0);
        if (version->part >= part_count || !read_node(&version->before, json_get(item, "before")))
            return false;
    }
    return !entry->part || entry->part < part_count;
}

static bool read_record(struct undo_record *record, const cJSON *json)
{
    int kind = name_index(record_kinds, json_text(json, "kind"));
    if (kind < 0 || !json_string(json, "id"))
        return false;
    record->kind = (enum undo_kind)kind;
    record->id = string_copy(json_text(json, "id"));
    record->run = string_copy(json_text(json, "run"));
    record->step = json_integer(json, "step", 0);
    record->time_ms = json_integer(json, "time", 0);
    record->made_ms = record->time_ms;
    record->began_ms = json_integer(json, "began", record->time_ms);
    record->by_tool = json_true(json, "tool");
    record->in_conversation = json_true(json, "conversation");
    record->label = string_copy(json_text(json, "label"));
    json_strings(&record->reverts, json, "reverts");
    read_parts(record, json);
    const cJSON *entries = json_array(json, "entries");
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, entries) {
        struct undo_entry *entry = ARRAY_PUSH(record->entries, record->count);
        entry->name = decode_name(json_text(item, "path"));
        entry->unkept = json_true(item, "unkept");
        entry->spare = json_true(item, "spare");
        int rank = name_index(ranks, json_text(item, "rank"));
        entry->rank = rank < 0 ? RANK_OWN : (enum undo_rank)rank;
        entry->attributes = string_copy(json_string(item, "attributes"));
        if (!*entry->name || !read_node(&entry->before, json_get(item, "before")) ||
            !read_node(&entry->after, json_get(item, "after")) || !read_versions(entry, item, record->part_count))
            return false;
    }
    return true;
}

static void read_line(struct undo_log *log, const cJSON *json, size_t bytes)
{
    struct undo_record record = {.bytes = bytes};
    if (read_record(&record, json)) {
        *ARRAY_PUSH(log->records, log->count) = record;
        return;
    }
    undo_record_free(&record);
    for (size_t i = log->count; json_string(json, "outcome") && i-- > 0;) {
        if (json_is(json, "outcome", log->records[i].id)) {
            log->records[i].settled = true;
            log->records[i].landed = json_true(json, "landed");
            return;
        }
    }
}

/* Taking an undo back makes what it had taken back stand again. */
static void set_reverted(const struct map *earlier, const struct undo_record *record, bool standing)
{
    for (size_t i = 0; i < record->reverts.count; i++) {
        struct undo_record *other = map_get(earlier, view_of(record->reverts.items[i]));
        if (!other)
            continue;
        other->standing = standing;
        if (record->kind == UNDO_REDO && other->kind == UNDO_UNDO)
            set_reverted(earlier, other, true);
    }
}

void undo_log_replay(struct undo_log *log)
{
    struct map earlier = {0};
    for (size_t i = 0; i < log->count; i++) {
        struct undo_record *record = &log->records[i];
        if (!record->landed)
            continue;
        record->standing = true;
        set_reverted(&earlier, record, false);
        *map_slot(&earlier, view_of(record->id)) = record;
    }
    map_free(&earlier, NULL);
}

bool undo_log_parse(struct undo_log *log, struct view text, struct error *err)
{
    for (struct view line; view_split(&text, '\n', &line);) {
        AUTO_JSON cJSON *json = NULL;
        if (!json_parse_object(&json, line, NULL))
            continue;
        int64_t version = json_integer(json, "version", 0);
        if (version < 1 || version > UNDO_FORMAT)
            return error_set(err, ERROR_INVALID, "it is in format %" PRId64 ", and this Holdfast reads only 1 to %d",
                             version, UNDO_FORMAT);
        read_line(log, json, line.len);
    }
    undo_log_replay(log);
    return true;
}
