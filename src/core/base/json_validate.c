#include "core/base/json_text.h"

#include "core/base/json_escape.h"
#include "core/base/utf8.h"

#include <stdlib.h>
#include <string.h>

struct key {
    struct view name;
    char *decoded; /* owns `name` where the key had escapes */
    size_t offset;
};

struct validator {
    struct view text;
    size_t at;
    size_t values;
    struct key *keys; /* those of every open object, innermost last */
    size_t key_count;
    size_t key_capacity;
    struct error *err;
};

static bool json_fail(const struct validator *v, const char *cause)
{
    struct view before = view_slice(v->text, 0, v->at);
    size_t column = 1;
    while (column <= before.len && before.data[before.len - column] != '\n')
        column++;
    return error_set(v->err, ERROR_INVALID, "line %zu, column %zu: %s", view_count_byte(before, '\n') + 1, column,
                     cause);
}

static int json_peek(const struct validator *v)
{
    return v->at < v->text.len ? (unsigned char)v->text.data[v->at] : -1;
}

static bool json_accept(struct validator *v, int byte)
{
    if (json_peek(v) != byte)
        return false;
    v->at++;
    return true;
}

static void skip_blanks(struct validator *v)
{
    for (int byte = json_peek(v); byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t'; byte = json_peek(v))
        v->at++;
}

/* Names the mistakes that people make by hand; anything else is told what was expected. */
static bool json_unexpected(const struct validator *v, const char *expectation)
{
    struct view rest = view_from(v->text, v->at);
    if (rest.len == 0)
        return json_fail(v, v->values > 1 ? "the text ends too early" : "there is no complete value");
    if (view_starts(rest, "//") || view_starts(rest, "/*") || view_starts(rest, "#"))
        return json_fail(v, "JSON does not allow comments");
    if (view_starts(rest, "'") || view_starts(rest, "\u201c") || view_starts(rest, "\u201d"))
        return json_fail(v, "JSON strings need straight double quotes");
    if (view_starts(rest, "\xc2\xa0"))
        return json_fail(v, "a no-break space stands where a plain space belongs");
    return json_fail(v, expectation);
}

static bool check_string(struct validator *v)
{
    for (v->at++; !json_accept(v, '"');) {
        int byte = json_peek(v);
        uint32_t code = (uint32_t)byte;
        size_t length = 1;
        if (byte < 0)
            return json_fail(v, "a string is not closed");
        if (byte < 0x20)
            return json_fail(v, "a string holds a raw line end or control character");
        if (byte == '\\')
            length = json_escape_decode(view_from(v->text, v->at), &code);
        else if (byte >= 0x80)
            length = utf8_decode(view_from(v->text, v->at), &code);
        if (length == 0)
            return json_fail(v, "invalid escape (write a backslash as \\\\)");
        if (code == UTF8_INVALID)
            return json_fail(v, byte == '\\' ? "a lone surrogate" : "invalid UTF-8");
        if (code == 0)
            return json_fail(v, "a string holds NUL");
        v->at += length;
    }
    return true;
}

static bool accept_digits(struct validator *v)
{
    size_t start = v->at;
    while (json_peek(v) >= '0' && json_peek(v) <= '9')
        v->at++;
    return v->at > start;
}

static bool check_number(struct validator *v)
{
    /* cJSON copies a number into 64 bytes and would split a longer one. */
    enum { LONGEST = 63 };
    size_t start = v->at;
    json_accept(v, '-');
    bool valid = json_accept(v, '0') ? !accept_digits(v) : accept_digits(v);
    if (valid && json_accept(v, '.'))
        valid = accept_digits(v);
    if (valid && (json_accept(v, 'e') || json_accept(v, 'E'))) {
        if (!json_accept(v, '+'))
            json_accept(v, '-');
        valid = accept_digits(v);
    }
    return (valid && v->at - start <= LONGEST) || json_fail(v, "invalid number");
}

static bool check_key(struct validator *v)
{
    size_t start = v->at;
    if (json_peek(v) != '"')
        return json_unexpected(v, "expected a key in double quotes");
    if (!check_string(v))
        return false;
    struct key key = {.name = view_slice(v->text, start + 1, v->at - 1), .offset = start};
    if (view_find_byte(key.name, '\\') != NOT_FOUND) {
        struct buf decoded = {0};
        json_unquote(&decoded, view_slice(v->text, start, v->at));
        key.decoded = buf_take(&decoded);
        key.name = view_of(key.decoded);
    }
    if (v->key_count == v->key_capacity) {
        v->key_capacity = size_max(v->key_capacity * 2, 32);
        v->keys = memory_resize(v->keys, v->key_capacity, sizeof *v->keys);
    }
    v->keys[v->key_count++] = key;
    skip_blanks(v);
    return json_accept(v, ':') || json_unexpected(v, "expected ':' after the key");
}

static int compare_keys(const void *left, const void *right)
{
    return view_compare(((const struct key *)left)->name, ((const struct key *)right)->name);
}

static void drop_keys(struct validator *v, size_t first)
{
    while (v->key_count > first)
        free(v->keys[--v->key_count].decoded);
}

static bool check_repeats(struct validator *v, size_t first)
{
    if (v->key_count - first > 1)
        qsort(v->keys + first, v->key_count - first, sizeof *v->keys, compare_keys);
    for (size_t i = first + 1; i < v->key_count; i++) {
        if (view_equal(v->keys[i - 1].name, v->keys[i].name)) {
            v->at = size_max(v->keys[i - 1].offset, v->keys[i].offset);
            struct view name = view_slice(v->keys[i].name, 0, 100);
            AUTO_FREE char *cause = string_format("the key \"%.*s\" is repeated", VIEW_ARGS(name));
            return json_fail(v, cause);
        }
    }
    drop_keys(v, first);
    return true;
}

static bool check_value(struct validator *v, unsigned depth);

static bool check_container(struct validator *v, char closer, unsigned depth)
{
    if (depth >= JSON_MAX_DEPTH)
        return json_fail(v, "nested more than 64 deep");
    size_t first_key = v->key_count;
    v->at++;
    skip_blanks(v);
    while (!json_accept(v, closer)) {
        if ((closer == '}' && !check_key(v)) || !check_value(v, depth + 1))
            return false;
        if (json_peek(v) == closer)
            continue;
        size_t comma = v->at;
        if (!json_accept(v, ','))
            return json_unexpected(v, closer == '}' ? "expected ',' or '}'" : "expected ',' or ']'");
        skip_blanks(v);
        if (json_peek(v) == closer) {
            v->at = comma;
            return json_fail(v, "JSON does not allow a trailing comma");
        }
    }
    return check_repeats(v, first_key);
}

static bool check_word(struct validator *v)
{
    static const char *const words[] = {"true", "false", "null"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (view_starts(view_from(v->text, v->at), words[i])) {
            v->at += strlen(words[i]);
            return true;
        }
    }
    return json_unexpected(v, "expected a value");
}

static bool check_value(struct validator *v, unsigned depth)
{
    if (++v->values > JSON_MAX_VALUES)
        return json_fail(v, "more than 2,000,000 values");
    skip_blanks(v);
    int byte = json_peek(v);
    bool valid = false;
    if (byte == '{' || byte == '[')
        valid = check_container(v, byte == '{' ? '}' : ']', depth);
    else if (byte == '"')
        valid = check_string(v);
    else if (byte == '-' || (byte >= '0' && byte <= '9'))
        valid = check_number(v);
    else
        valid = check_word(v);
    skip_blanks(v);
    return valid;
}

bool json_validate(struct view text, struct error *err)
{
    if (text.len > JSON_MAX_BYTES)
        return error_set(err, ERROR_LIMIT, "the JSON text is larger than the limit of %zu bytes", JSON_MAX_BYTES);
    struct validator v = {.text = text, .err = err};
    bool valid = check_value(&v, 0) && (v.at == text.len || json_unexpected(&v, "text follows the end of the value"));
    drop_keys(&v, 0);
    free(v.keys);
    return valid;
}
