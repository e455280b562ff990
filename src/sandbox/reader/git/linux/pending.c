/* Puts pending changes of a git directory into words. Refs are read as files, since half of them are only bytes. */
#include "core/base/map.h"
#include "core/os/file.h"
#include "sandbox/reader/git/linux/commits.h"
#include "sandbox/reader/git/linux/index.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_REFS = 40, MAX_NAMES = 20 };
enum side { BEFORE, AFTER, SIDE_COUNT };

struct pending {
    const struct query *query;
    char *common;
    char *own;                     /* this work tree's folder below `common`, with its slash; else "" */
    struct map files;              /* name to new content; NULL if it is removed */
    struct map packed[SIDE_COUNT]; /* ref to id */
    struct map refs;               /* those that may have moved */
    struct strings logs;
    struct strings others;
    size_t objects_lost;
};

static const struct {
    const char *prefix;
    const char *word;
} ref_kinds[] = {
    {"refs/heads/", "branch "}, {"refs/tags/", "tag "}, {"refs/remotes/", "remote branch "}, {"refs/", ""}};

/* Notes that git leaves for itself, and rewrites at will. */
static const char *const scribbles[] = {"COMMIT_EDITMSG", "ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE"};

static void read_side(struct buf *out, const struct pending *pending, enum side side, const char *name)
{
    AUTO_FREE char *path = string_format("%s/%s", pending->common, name);
    if (side == AFTER && map_has(&pending->files, view_of(name)))
        buf_append(out, view_of(map_get(&pending->files, view_of(name))));
    else if (!file_read(out, path, GIT_MAX_MESSAGE, NULL))
        buf_truncate(out, 0);
}

static void load_packed(struct pending *pending, enum side side)
{
    AUTO_BUF struct buf text = {0};
    read_side(&text, pending, side, "packed-refs");
    bool changed = map_has(&pending->files, VIEW("packed-refs"));
    struct view rest = buf_view(&text);
    for (struct view line, id; view_split(&rest, '\n', &line);) {
        if (view_starts(line, "#") || !view_split(&line, ' ', &id) || !line.len)
            continue;
        void **slot = map_slot(&pending->packed[side], line);
        free(*slot);
        *slot = view_copy(id);
        if (changed)
            (void)map_slot(&pending->refs, line);
    }
}

/* An id, "ref: NAME", or "" if there is no such ref. */
static char *ref_value(const struct pending *pending, enum side side, const char *name)
{
    AUTO_BUF struct buf text = {0};
    read_side(&text, pending, side, name);
    return view_copy(text.len ? view_trim(buf_view(&text)) : view_of(map_get(&pending->packed[side], view_of(name))));
}

static bool is_id(const char *value)
{
    return *value && !value[strspn(value, "0123456789abcdef")];
}

static void say_ref(struct buf *out, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(ref_kinds); i++) {
        if (string_starts(name, ref_kinds[i].prefix)) {
            buf_append_string(out, ref_kinds[i].word);
            name += strlen(ref_kinds[i].prefix);
            break;
        }
    }
    line_append(out, view_of(name));
}

static void say_value(struct buf *out, const char *value, const char *absent)
{
    if (is_id(value))
        buf_format(out, "%.*s", SHORT_ID, value);
    else if (string_starts(value, "ref: "))
        say_ref(out, value + strlen("ref: "));
    else
        buf_append_string(out, *value ? "(not a ref)" : absent);
}

/* What a new branch is compared with. */
static char *present_commit(const struct pending *pending)
{
    AUTO_FREE char *name = string_format("%sHEAD", pending->own);
    AUTO_FREE char *head = ref_value(pending, BEFORE, name);
    return string_starts(head, "ref: ") ? ref_value(pending, BEFORE, head + strlen("ref: ")) : string_copy(head);
}

static void say_move(struct buf *out, const struct pending *pending, git_repository *objects, const char *name,
                     const char *before, const char *after)
{
    say_ref(out, string_starts(name, pending->own) ? name + strlen(pending->own) : name);
    buf_append_string(out, ": ");
    say_value(out, before, "(new)");
    buf_append_string(out, " -> ");
    say_value(out, after, "(deleted)");
    buf_append_byte(out, '\n');
    AUTO_FREE char *head = present_commit(pending);
    bool tips_only = string_equal(name, "refs/stash") || string_starts(name, "refs/tags/");
    const char *base = is_id(before) ? before : head;
    if (is_id(after))
        commits_list(out, objects, '+', after, tips_only || !is_id(base) ? "" : base);
    base = is_id(after) ? after : head;
    if (is_id(before) && !(tips_only && *after))
        commits_list(out, objects, '-', before, tips_only || !is_id(base) ? "" : base);
}

static void say_refs(struct buf *out, struct pending *pending, const char *new_objects)
{
    load_packed(pending, BEFORE);
    load_packed(pending, AFTER);
    AUTO_STRINGS struct strings names = {0};
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&pending->refs, &position));)
        strings_add(&names, entry->key);
    strings_sort(&names);
    git_repository *objects = commits_open(pending->common, new_objects);
    size_t moved = 0;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *before = ref_value(pending, BEFORE, names.items[i]);
        AUTO_FREE char *after = ref_value(pending, AFTER, names.items[i]);
        if (!string_equal(before, after) && moved++ < MAX_REFS)
            say_move(out, pending, objects, names.items[i], before, after);
    }
    if (moved > MAX_REFS)
        buf_format(out, "and %zu more refs\n", moved - MAX_REFS);
    git_repository_free(objects);
}

static void say_names(struct buf *out, const char *label, const struct strings *names)
{
    for (size_t i = 0; i < size_min(names->count, MAX_NAMES); i++) {
        buf_format(out, "%s: ", label);
        line_append(out, view_of(names->items[i]));
        buf_append_byte(out, '\n');
    }
    if (names->count > MAX_NAMES)
        buf_format(out, "%s: and %zu more\n", label, names->count - MAX_NAMES);
}

/* A log that only grows goes with a ref's move. One that loses lines loses stashes, or the way back to a commit. */
static void check_log(struct pending *pending, const char *name, struct view content)
{
    AUTO_BUF struct buf before = {0};
    read_side(&before, pending, BEFORE, name);
    if (!view_equal(view_slice(content, 0, before.len), buf_view(&before)))
        strings_add(&pending->logs, name);
}

static bool is_scribble(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(scribbles); i++)
        if (string_equal(name, scribbles[i]))
            return true;
    return false;
}

static bool take_file(struct pending *pending, struct strings *staged, struct view path, struct view verb,
                      struct view content)
{
    AUTO_FREE char *name = view_copy(path);
    bool own = string_starts(name, pending->own);
    const char *local = own ? name + strlen(pending->own) : name;
    bool packed = string_equal(name, "packed-refs");
    if (own && string_equal(local, "index"))
        return index_compare(staged, pending->query, content);
    if (string_starts(name, "objects/") && !string_starts(name, "objects/info/alternates")) {
        pending->objects_lost += !view_is(verb, "added");
    } else if (packed || string_starts(local, "refs/") || string_equal(local, "HEAD")) {
        void **slot = map_slot(&pending->files, path);
        free(*slot);
        *slot = view_is(verb, "removed") ? NULL : view_copy(content.len && *content.data ? content : VIEW("?"));
        if (!packed)
            (void)map_slot(&pending->refs, path);
    } else if (string_starts(local, "logs/")) {
        check_log(pending, name, content);
    } else if (!is_scribble(local)) {
        strings_take(&pending->others, string_format("%s (%.*s)", name, VIEW_ARGS(verb)));
    }
    return !string_starts(local, "reftable/");
}

static void pending_free(struct pending *pending)
{
    free(pending->common);
    free(pending->own);
    map_free(&pending->files, free);
    map_free(&pending->packed[BEFORE], free);
    map_free(&pending->packed[AFTER], free);
    map_free(&pending->refs, NULL);
    strings_free(&pending->logs);
    strings_free(&pending->others);
}

bool pending_answer(struct buf *out, const struct query *query)
{
    struct view fields = query->fields;
    struct view common;
    struct view objects;
    if (!field_next(&fields, &common) || !field_next(&fields, &objects))
        return false;
    struct view own = view_from(view_of(query->git_directory), common.len + 1);
    CLEANUP(pending_free)
    struct pending pending = {.query = query,
                              .common = view_copy(common),
                              .own = string_format("%.*s%s", VIEW_ARGS(own), own.len ? "/" : "")};
    AUTO_STRINGS struct strings staged = {0};
    for (struct view name, verb, content; field_next(&fields, &name);)
        if (!field_next(&fields, &verb) || !field_next(&fields, &content) ||
            !take_file(&pending, &staged, name, verb, content))
            return false;
    AUTO_FREE char *new_objects = view_copy(objects);
    say_refs(out, &pending, new_objects);
    say_names(out, "staged", &staged);
    say_names(out, "entries dropped from", &pending.logs);
    say_names(out, "git file", &pending.others);
    if (pending.objects_lost)
        buf_format(out, "object files removed or rewritten: %zu\n", pending.objects_lost);
    if (!out->len)
        buf_append_string(out, "git's own records only: no ref moves, and nothing is staged\n");
    return true;
}
