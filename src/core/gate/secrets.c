#include "core/gate/secrets.h"

#include "core/base/json_text.h"
#include "core/proto/fields.h"

#include <stdlib.h>
#include <string.h>

/* Shorter ones are stand-ins such as "none", and masking them would garble ordinary text. */
enum { SHORTEST_SECRET = 8 };

static bool secrets_text_contains(struct view text, struct view part)
{
    return view_find(text, part) != NOT_FOUND;
}

void secrets_add(struct secrets *secrets, const char *name, struct view value)
{
    if (value.len < SHORTEST_SECRET)
        return;
    AUTO_FREE char *mask = string_format("[masked:%s]", name);
    bool taken = false;
    for (size_t i = 0; i < secrets->count; i++) {
        if (view_equal(buf_view(&secrets->items[i].value), value))
            return;
        taken = taken || string_equal(secrets->items[i].mask, mask);
    }
    struct secret *secret = ARRAY_PUSH(secrets->items, secrets->count);
    *secret =
        (struct secret){.mask = taken ? string_format("[masked:%s-%zu]", name, secrets->count) : string_copy(mask)};
    buf_append(&secret->value, value);
}

void secrets_add_fields(struct secrets *secrets, struct view fields)
{
    for (struct view name, value; field_next(&fields, &name) && field_next(&fields, &value);) {
        AUTO_FREE char *text = view_copy(name);
        secrets_add(secrets, text, value);
    }
}

void secrets_free(struct secrets *secrets)
{
    for (size_t i = 0; i < secrets->count; i++) {
        buf_wipe(&secrets->items[i].value);
        free(secrets->items[i].mask);
    }
    free(secrets->items);
    *secrets = (struct secrets){0};
}

/* The first offset from which `text` is the beginning of a secret, but not yet all of it. */
static size_t find_unfinished(const struct secrets *secrets, struct view text)
{
    size_t first = text.len;
    for (size_t i = 0; i < secrets->count; i++) {
        struct view value = buf_view(&secrets->items[i].value);
        for (size_t at = text.len - size_min(text.len, value.len - 1); at < first; at++)
            if (memcmp(text.data + at, value.data, text.len - at) == 0)
                first = at;
    }
    return first;
}

static size_t find_from(struct view text, size_t start, const struct secret *secret)
{
    size_t at = view_find(view_from(text, start), buf_view(&secret->value));
    return at == NOT_FOUND ? NOT_FOUND : start + at;
}

/* Masks the secrets that begin before `limit`, the longest where several begin at once. Returns how far it got. */
static size_t mask_before(struct buf *out, const struct secrets *secrets, struct view text, size_t limit)
{
    AUTO_FREE size_t *next = memory_new(secrets->count + 1, sizeof *next);
    for (size_t i = 0; i < secrets->count; i++)
        next[i] = find_from(text, 0, &secrets->items[i]);
    for (size_t done = 0;;) {
        const struct secret *found = NULL;
        size_t at = size_max(done, limit);
        for (size_t i = 0; i < secrets->count; i++) {
            const struct secret *secret = &secrets->items[i];
            if (next[i] < done)
                next[i] = find_from(text, done, secret);
            if (next[i] < at || (found && next[i] == at && secret->value.len > found->value.len)) {
                found = secret;
                at = next[i];
            }
        }
        buf_append(out, view_slice(text, done, at));
        if (!found)
            return at;
        buf_append_string(out, found->mask);
        done = at + found->value.len;
    }
}

void secrets_mask(struct buf *out, const struct secrets *secrets, struct view text)
{
    mask_before(out, secrets, text, text.len);
}

static void mask_scalar(struct buf *out, const struct secrets *secrets, struct view scalar)
{
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf masked = {0};
    if (!json_unquote(&text, scalar))
        buf_append(&text, scalar);
    secrets_mask(&masked, secrets, buf_view(&text));
    if (view_equal(buf_view(&masked), buf_view(&text)))
        buf_append(out, scalar);
    else
        json_quote(out, buf_view(&masked));
}

void secrets_mask_json(struct buf *out, const struct secrets *secrets, struct view json)
{
    if (!view_starts(json, "{") && !view_starts(json, "[")) {
        mask_scalar(out, secrets, json);
        return;
    }
    struct json_cursor cursor = json_cursor_of(json);
    buf_append_byte(out, json.data[0]);
    const char *separator = "";
    for (struct view key = {0}, value; json_cursor_next(&cursor, &key, &value); separator = ",") {
        buf_append_string(out, separator);
        if (cursor.object) {
            mask_scalar(out, secrets, key);
            buf_append_byte(out, ':');
        }
        secrets_mask_json(out, secrets, value);
    }
    buf_append_byte(out, json.data[0] == '{' ? '}' : ']');
}

void secrets_mask_piece(struct buf *out, const struct secrets *secrets, struct buf *held, struct view piece)
{
    buf_append(held, piece);
    buf_consume(held, mask_before(out, secrets, buf_view(held), find_unfinished(secrets, buf_view(held))));
}

const char *secrets_find_lost(const struct secrets *secrets, struct view before, struct view after)
{
    for (size_t i = 0; i < secrets->count; i++) {
        struct view value = buf_view(&secrets->items[i].value);
        struct view mask = view_of(secrets->items[i].mask);
        if (secrets_text_contains(before, value) && secrets_text_contains(after, mask) &&
            !(secrets_text_contains(before, mask) && secrets_text_contains(after, value)))
            return secrets->items[i].mask;
    }
    return NULL;
}

static void secrets_unmask(struct buf *content, const struct secret *secret)
{
    struct buf restored = {0};
    struct view rest = buf_view(content);
    for (size_t at; (at = view_find(rest, view_of(secret->mask))) != NOT_FOUND;) {
        buf_append(&restored, view_slice(rest, 0, at));
        buf_append(&restored, buf_view(&secret->value));
        rest = view_from(rest, at + strlen(secret->mask));
    }
    buf_append(&restored, rest);
    buf_free(content);
    *content = restored;
}

bool secrets_restore(struct buf *content, const struct secrets *secrets, struct view before, struct error *err)
{
    for (size_t i = 0; i < secrets->count; i++) {
        const struct secret *secret = &secrets->items[i];
        if (!secrets_text_contains(buf_view(content), view_of(secret->mask)))
            continue;
        bool real = secrets_text_contains(before, buf_view(&secret->value));
        if (real == secrets_text_contains(before, view_of(secret->mask)))
            return error_set(err, ERROR_INVALID,
                             "%s stands for a secret that cannot be put back in this file; leave it out, or ask the "
                             "person to make this change",
                             secret->mask);
        if (real)
            secrets_unmask(content, secret);
    }
    return true;
}
