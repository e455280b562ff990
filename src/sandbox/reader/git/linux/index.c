#include "sandbox/reader/git/linux/index.h"

#include "core/base/map.h"
#include "core/os/file.h"

#include <git2.h>
#include <stdlib.h>

enum { HEADER_BYTES = 12, MODE_AT = 24, STAT_BYTES = 40, EXTENDED = 0x4000, SHA1_BYTES = 20, SHA256_BYTES = 32 };

struct listing {
    struct map entries;   /* name, NUL, mode, id and flags */
    struct buf structure; /* the extensions that change what the entries mean */
};

/* The index alone is opened, so none of the repository's settings is read. */
bool tracked_answer(struct buf *out, const struct query *query)
{
    AUTO_FREE char *path = string_format("%s/index", query->git_directory);
    git_index *index = NULL;
    if (git_index_open(&index, path) != 0)
        return false;
    for (size_t i = 0; i < git_index_entrycount(index); i++) {
        buf_append_string(out, git_index_get_byindex(index, i)->path);
        buf_append_byte(out, '\0');
    }
    git_index_free(index);
    return true;
}

static void listing_free(struct listing *listing)
{
    map_free(&listing->entries, NULL);
    buf_free(&listing->structure);
}

/* Big-endian; bytes past the end count as zero. */
static size_t number_at(struct view bytes, size_t at, size_t width)
{
    size_t value = 0;
    for (size_t i = at; i < at + width; i++)
        value = value << 8 | (i < bytes.len ? (unsigned char)bytes.data[i] : 0U);
    return value;
}

/* Version 4 says how much of the previous name to drop. */
static bool shorten_name(struct buf *name, struct view *rest)
{
    for (size_t dropped = 0; rest->len && dropped <= name->len; dropped++) {
        size_t byte = number_at(*rest, 0, 1);
        *rest = view_from(*rest, 1);
        dropped = dropped << 7 | (byte & 0x7f);
        if (byte < 0x80 && dropped <= name->len) {
            buf_truncate(name, name->len - dropped);
            return true;
        }
    }
    return false;
}

static bool take_entry(struct listing *listing, struct view *rest, struct buf *name, size_t version, size_t id_bytes)
{
    struct view entry = *rest;
    size_t flags = number_at(entry, STAT_BYTES + id_bytes, 2);
    size_t fixed = STAT_BYTES + id_bytes + (flags & EXTENDED ? 4 : 2);
    *rest = view_from(entry, fixed);
    if (version < 4)
        buf_truncate(name, 0);
    else if (!shorten_name(name, rest))
        return false;
    size_t length = view_find_byte(*rest, '\0');
    if (length == NOT_FOUND)
        return false;
    buf_append(name, view_slice(*rest, 0, length));
    *rest = version < 4 ? view_from(entry, (fixed + length + 8) / 8 * 8) : view_from(*rest, length + 1);

    AUTO_BUF struct buf key = {0};
    buf_append(&key, buf_view(name));
    buf_append_byte(&key, '\0');
    buf_append(&key, view_slice(entry, MODE_AT, MODE_AT + 4));
    buf_append(&key, view_slice(entry, STAT_BYTES, fixed));
    (void)map_slot(&listing->entries, buf_view(&key));
    return (flags & 0xfff) == size_min(name->len, 0xfff);
}

static bool index_parse(struct listing *listing, struct view bytes, size_t id_bytes)
{
    size_t version = number_at(bytes, 4, 4);
    if (!view_starts(bytes, "DIRC") || version < 2 || version > 4)
        return false;
    AUTO_BUF struct buf name = {0};
    struct view rest = view_from(bytes, HEADER_BYTES);
    for (size_t left = number_at(bytes, 8, 4); left; left--)
        if (!take_entry(listing, &rest, &name, version, id_bytes))
            return false;
    while (rest.len > id_bytes) {
        size_t end = 8 + number_at(rest, 4, 4);
        /* One that starts with a capital is optional, by the format's own rule. */
        if (rest.data[0] < 'A' || rest.data[0] > 'Z')
            buf_append(&listing->structure, view_slice(rest, 0, end));
        rest = view_from(rest, size_max(end, 8));
    }
    return rest.len == id_bytes;
}

/* An index does not say which hash it uses. */
static bool index_load(struct listing *listing, struct view bytes)
{
    if (!bytes.len || index_parse(listing, bytes, SHA1_BYTES))
        return true;
    listing_free(listing);
    *listing = (struct listing){0};
    return index_parse(listing, bytes, SHA256_BYTES);
}

static void note_missing(struct map *names, const struct listing *from, const struct listing *other)
{
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&from->entries, &position));)
        if (!map_has(&other->entries, (struct view){entry->key, entry->key_len}))
            (void)map_slot(names, view_of(entry->key));
}

bool index_compare(struct strings *names, const struct query *query, struct view pending)
{
    AUTO_FREE char *path = string_format("%s/index", query->git_directory);
    AUTO_BUF struct buf present = {0};
    CLEANUP(listing_free) struct listing before = {0};
    CLEANUP(listing_free) struct listing after = {0};
    struct error err;
    if ((!file_read(&present, path, GIT_MAX_MESSAGE, &err) && err.kind != ERROR_NOT_FOUND) ||
        !index_load(&before, buf_view(&present)) || !index_load(&after, pending) ||
        !view_equal(buf_view(&before.structure), buf_view(&after.structure)))
        return false;
    struct map differing = {0};
    note_missing(&differing, &before, &after);
    note_missing(&differing, &after, &before);
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&differing, &position));)
        strings_add(names, entry->key);
    map_free(&differing, NULL);
    strings_sort(names);
    return true;
}

bool refreshed_answer(struct buf *out, const struct query *query)
{
    AUTO_STRINGS struct strings names = {0};
    struct view fields = query->fields;
    struct view pending;
    bool same = field_next(&fields, &pending) && index_compare(&names, query, pending) && !names.count;
    buf_append_byte(out, same ? '1' : '0');
    return true;
}
