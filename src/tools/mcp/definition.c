#include "tools/mcp/definition.h"

#include "core/base/base64.h"
#include "core/base/json_raw.h"

#include <string.h>

enum { MAX_NAME = 256 };
#define MAX_DEFINITION KIB(64)
#define MARK "x-mcp-header"

static bool definition_is_among(char byte, const char *others)
{
    char lower = ascii_lower(byte);
    return (lower >= 'a' && lower <= 'z') || (byte >= '0' && byte <= '9') || (byte && strchr(others, byte));
}

static bool definition_check_mark(struct view schema, struct strings *taken, struct error *err)
{
    AUTO_BUF struct buf name = {0};
    bool token = json_unquote(&name, json_raw_member(schema, MARK)) && name.len > 0;
    for (size_t i = 0; i < name.len; i++) {
        token = token && definition_is_among(name.data[i], "!#$%&'*+-.^_`|~");
        name.data[i] = ascii_lower(name.data[i]);
    }
    if (!token || strings_contain(taken, buf_string(&name)))
        return error_set(err, ERROR_INVALID, "an " MARK " in its schema is repeated, or is no name for a header");
    strings_add(taken, buf_string(&name));
    struct view type = json_raw_member(schema, "type");
    return json_raw_is(type, "string") || json_raw_is(type, "integer") || json_raw_is(type, "boolean") ||
           error_set(err, ERROR_INVALID, "an " MARK " in its schema is not on a string, an integer or a boolean");
}

/* The way to a value from the top of the schema. */
enum trail { AT_TOP, AT_PROPERTIES, AT_PROPERTY, ELSEWHERE };

static bool definition_check_marks(struct view value, enum trail trail, struct strings *taken, struct error *err)
{
    struct json_cursor cursor = json_cursor_of(value);
    for (struct view key = {0}, member; json_cursor_next(&cursor, &key, &member);) {
        enum trail next = ELSEWHERE;
        if (cursor.object && trail == AT_PROPERTIES) {
            next = AT_PROPERTY;
        } else if (cursor.object && json_raw_is(key, MARK)) {
            if (trail != AT_PROPERTY)
                return error_set(err, ERROR_INVALID, "an " MARK " in its schema is not on a plain property");
            if (!definition_check_mark(value, taken, err))
                return false;
        } else if (cursor.object && trail != ELSEWHERE && json_raw_is(key, "properties")) {
            next = AT_PROPERTIES;
        }
        if (!definition_check_marks(member, next, taken, err))
            return false;
    }
    return true;
}

/* The gate refuses a whole model request with such a schema, so the one tool is better left out. */
static bool definition_refers_outside(struct view schema)
{
    struct json_cursor cursor = json_cursor_of(schema);
    for (struct view key = {0}, value; json_cursor_next(&cursor, &key, &value);) {
        bool reference = cursor.object && (json_raw_is(key, "$ref") || json_raw_is(key, "$dynamicRef"));
        if ((reference && view_starts(value, "\"") && !view_starts(value, "\"#")) || definition_refers_outside(value))
            return true;
    }
    return false;
}

bool mcp_definition_check(struct view definition, bool mirrored, struct error *err)
{
    AUTO_BUF struct buf name = {0};
    AUTO_STRINGS struct strings taken = {0};
    struct view schema = json_raw_member(definition, "inputSchema");
    struct view type = json_raw_member(schema, "type");
    if (!json_unquote(&name, json_raw_member(definition, "name")) || name.len == 0 || name.len > MAX_NAME)
        return error_set(err, ERROR_INVALID, "its name is missing, or longer than %d bytes", MAX_NAME);
    if (definition.len > MAX_DEFINITION)
        return error_set(err, ERROR_LIMIT, "its definition is larger than %zu KiB", MAX_DEFINITION >> 10);
    if (!view_starts(schema, "{") || (type.len && !json_raw_is(type, "object")))
        return error_set(err, ERROR_INVALID, "its inputSchema does not describe an object");
    if (definition_refers_outside(schema))
        return error_set(err, ERROR_DENIED, "its schema refers to another document, which a provider might fetch");
    return !mirrored || definition_check_marks(schema, AT_TOP, &taken, err);
}

static bool definition_is_plain(struct view text)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] < ' ' || text.data[i] > '~')
            return false;
    /* An empty header would not be sent at all. */
    return text.len > 0 && view_trim(text).len == text.len &&
           !(view_starts(text, "=?base64?") && view_ends(text, "?="));
}

static void definition_add_header(struct strings *headers, const char *name, struct view value)
{
    AUTO_BUF struct buf text = {0};
    if (!json_unquote(&text, value))
        buf_append(&text, value);
    struct buf line = {0};
    buf_format(&line, "%s: ", name);
    if (definition_is_plain(buf_view(&text))) {
        buf_append(&line, buf_view(&text));
    } else {
        buf_append_string(&line, "=?base64?");
        base64_encode(&line, buf_view(&text));
        buf_append_string(&line, "?=");
    }
    strings_take(headers, buf_take(&line));
}

static void definition_mirror(struct strings *headers, struct view schema, struct view value)
{
    AUTO_BUF struct buf header = {0};
    buf_append_string(&header, "Mcp-Param-");
    if (value.len == 0 || view_is(value, "null") || view_starts(value, "["))
        return;
    if (!view_starts(value, "{")) {
        if (json_unquote(&header, json_raw_member(schema, MARK)))
            definition_add_header(headers, buf_string(&header), value);
        return;
    }
    struct json_cursor cursor = json_cursor_of(json_raw_member(schema, "properties"));
    for (struct view key, property; cursor.object && json_cursor_next(&cursor, &key, &property);) {
        AUTO_BUF struct buf name = {0};
        json_unquote(&name, key);
        definition_mirror(headers, property, json_raw_member(value, buf_string(&name)));
    }
}

void mcp_definition_headers(struct strings *headers, struct view definition, struct view arguments)
{
    definition_add_header(headers, "Mcp-Name", json_raw_member(definition, "name"));
    definition_mirror(headers, json_raw_member(definition, "inputSchema"), arguments);
}
