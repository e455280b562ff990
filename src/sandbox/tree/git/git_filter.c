#include "sandbox/tree/git/git_filter.h"

#include "sandbox/tree/workspace/read.h"
#include "sandbox/tree/workspace/resolve.h"

#include <string.h>

enum { MAX_NAMES = 200 };

/* The names point into the reader's answer, where a NUL follows each. */
struct delta {
    struct view ids[2];
    struct view names[2];
};

static bool delta_next(struct view *rest, struct delta *delta)
{
    struct view header;
    struct view mode;
    if (!view_split(rest, '\0', &header) || !view_split(&header, ' ', &mode) || !view_split(&header, ' ', &mode) ||
        !view_split(&header, ' ', &delta->ids[0]) || !view_split(&header, ' ', &delta->ids[1]) ||
        !view_split(rest, '\0', &delta->names[0]))
        return false;
    delta->names[1] = delta->names[0];
    return !view_starts(header, "R") || view_split(rest, '\0', &delta->names[1]);
}

bool git_scope_may_read(const struct git_scope *scope, struct view name)
{
    bool folder = view_ends(name, "/");
    AUTO_FREE char *path = string_format("%s%.*s", scope->prefix, VIEW_ARGS(view_slice(name, 0, name.len - folder)));
    return name.len && workspace_may_read(scope->tree->workspace, &scope->tree->rules, path, folder);
}

static bool git_filter_is_below(struct view name, struct view folder)
{
    folder.len -= view_ends(folder, "/");
    AUTO_FREE char *path = view_copy(name);
    AUTO_FREE char *parent = view_copy(folder);
    return path_below(path, parent) != NULL;
}

/* Neither "no object" nor the empty file, under either hash, says anything about a secret. */
static bool git_filter_is_telling(struct view id)
{
    return view_count_byte(id, '0') != id.len && !view_starts(id, "e69de29bb2d1d6434b8b") &&
           !view_starts(id, "473a0f4c3be8a93681a2");
}

static bool git_filter_has_readable_names(const struct git_scope *scope, const struct delta *delta)
{
    return git_scope_may_read(scope, delta->names[0]) &&
           (delta->names[1].data == delta->names[0].data || git_scope_may_read(scope, delta->names[1]));
}

static void git_filter_bar_changes(struct map *barred, const struct git_scope *scope, struct view changes)
{
    for (struct delta delta; delta_next(&changes, &delta);) {
        bool readable = git_filter_has_readable_names(scope, &delta);
        for (size_t side = 0; side < 2 && !readable; side++)
            if (git_filter_is_telling(delta.ids[side]))
                (void)map_slot(barred, delta.ids[side]);
    }
}

/* Only entries whose content is in the comparison are judged, since an index can be very long. */
static void git_filter_bar_blobs(struct map *barred, const struct git_scope *scope, const struct git_findings *findings)
{
    struct map wanted = {0};
    struct view rest = findings->changes;
    for (struct delta delta; delta_next(&rest, &delta);)
        for (size_t side = 0; side < 2; side++)
            (void)map_slot(&wanted, delta.ids[side]);
    rest = findings->blobs;
    for (struct view entry, word, id; view_split(&rest, '\0', &entry);)
        if (view_split(&entry, ' ', &word) && view_split(&entry, ' ', &id) && view_split(&entry, '\t', &word) &&
            map_has(&wanted, id) && git_filter_is_telling(id) && !git_scope_may_read(scope, entry))
            (void)map_slot(barred, id);
    map_free(&wanted, NULL);
}

static bool git_filter_is_link_to_unreadable(const struct git_scope *scope, const char *name)
{
    AUTO_PLACE struct place place = {0};
    struct reading reading = {0};
    struct error err;
    AUTO_FREE char *path = string_format("%s%s", scope->prefix, name);
    bool read = workspace_resolve(&scope->tree->view, &place, path, false, &err) &&
                workspace_read(&scope->tree->view, &reading, &place, 1, &scope->tree->rules, &err);
    buf_free(&reading.bytes);
    return !read && err.kind == ERROR_DENIED;
}

/* To git a name also means all below it, and a file can have taken a folder's place. */
static void git_filter_drop_covering(struct git_choice *choice, struct view withheld)
{
    for (size_t i = choice->names.count; i-- > 0;)
        if (git_filter_is_below(withheld, view_of(choice->names.items[i])))
            strings_remove(&choice->names, i);
}

void git_choose_changes(struct git_choice *choice, const struct git_scope *scope, const struct git_findings *findings)
{
    struct map barred = {0};
    git_filter_bar_changes(&barred, scope, findings->changes);
    git_filter_bar_changes(&barred, scope, findings->staged);
    git_filter_bar_blobs(&barred, scope, findings);
    struct map unchosen = {0};
    struct view rest = findings->changes;
    for (struct delta delta; delta_next(&rest, &delta);) {
        bool wanted = git_filter_is_below(delta.names[0], view_of(scope->path)) ||
                      git_filter_is_below(delta.names[1], view_of(scope->path));
        wanted = wanted && !(map_has(findings->filtered, delta.names[1]) && git_scope_may_read(scope, delta.names[1]));
        bool room = choice->names.count < MAX_NAMES;
        bool chosen = wanted && room && git_filter_has_readable_names(scope, &delta) &&
                      !map_has(&barred, delta.ids[0]) && !map_has(&barred, delta.ids[1]) &&
                      !(findings->uses_work_tree && git_filter_is_link_to_unreadable(scope, delta.names[1].data));
        choice->surplus += wanted && !room;
        choice->withheld += wanted && room && !chosen;
        for (size_t side = view_equal(delta.names[0], delta.names[1]); side < 2; side++) {
            if (chosen)
                strings_take(&choice->names, view_copy(delta.names[side]));
            else
                (void)map_slot(&unchosen, delta.names[side]);
        }
    }
    size_t chosen_count = choice->names.count;
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&unchosen, &position));)
        git_filter_drop_covering(choice, view_of(entry->key));
    choice->withheld += chosen_count - choice->names.count;
    map_free(&unchosen, NULL);
    map_free(&barred, NULL);
}

size_t git_scope_count_withheld(const struct git_scope *scope, const struct map *names)
{
    size_t count = 0;
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(names, &position));)
        count += git_filter_is_below(view_of(entry->key), view_of(scope->path)) &&
                 !git_scope_may_read(scope, view_of(entry->key));
    return count;
}

bool git_scope_shows(const struct git_scope *scope, struct view name)
{
    return git_filter_is_below(name, view_of(scope->path)) && git_scope_may_read(scope, name);
}

static void git_filter_append_on_one_line(struct buf *out, struct view text)
{
    for (size_t i = 0; i < text.len; i++)
        buf_append_byte(out, (char)(text.data[i] == '\n' ? '?' : text.data[i]));
}

void git_scope_append_name(struct buf *out, const struct git_scope *scope, struct view name)
{
    git_filter_append_on_one_line(out, view_of(scope->prefix));
    git_filter_append_on_one_line(out, name);
}

/* Of a rename or a copy from a name that may not be read, only the new file is told. */
static bool git_filter_append_status_entry(struct buf *out, const struct git_scope *scope, struct view code,
                                           struct view name, struct view earlier)
{
    if (!git_scope_may_read(scope, name))
        return false;
    bool both = earlier.len && git_scope_may_read(scope, earlier);
    for (size_t i = 0; i < code.len; i++)
        buf_append_byte(out, (char)(!both && strchr("RC", code.data[i]) ? 'A' : code.data[i]));
    if (both) {
        git_scope_append_name(out, scope, earlier);
        buf_append_string(out, " -> ");
    }
    git_scope_append_name(out, scope, name);
    buf_append_byte(out, '\n');
    return both || !earlier.len;
}

struct git_status_count git_filter_status(struct buf *out, const struct git_scope *scope, struct view status)
{
    struct view entry = {0};
    (void)view_split(&status, '\0', &entry);
    git_filter_append_on_one_line(out, entry);
    buf_append_byte(out, '\n');
    struct git_status_count count = {0};
    while (view_split(&status, '\0', &entry)) {
        struct view code = view_slice(entry, 0, strlen("XY "));
        struct view earlier = {0};
        if (view_find_byte(code, 'R') != NOT_FOUND || view_find_byte(code, 'C') != NOT_FOUND)
            (void)view_split(&status, '\0', &earlier);
        count.entries++;
        count.withheld += !git_filter_append_status_entry(out, scope, code, view_from(entry, code.len), earlier);
    }
    return count;
}
