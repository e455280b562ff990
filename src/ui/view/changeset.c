#include "ui/view/changeset.h"

#include "ui/text/wrap.h"
#include "ui/view/summary.h"
#include "ui/view/wording.h"

#include <inttypes.h>
#include <stdlib.h>

#define CONTENTS_MAX_BYTES MIB(256)
/* Up to this size, a NUL does not hide the lines of a guarded file. Nobody could page through more. */
#define GUARDED_TEXT_BYTES KIB(16)

static void release_content(void *content)
{
    buf_free(content);
    free(content);
}

void contents_free(struct contents *contents)
{
    map_free(&contents->by_digest, release_content);
}

void contents_add(struct contents *contents, const char *digest, struct view bytes)
{
    if (contents->bytes + bytes.len > CONTENTS_MAX_BYTES || map_has(&contents->by_digest, view_of(digest)))
        return;
    struct buf *content = memory_new(1, sizeof *content);
    buf_append(content, bytes);
    *map_slot(&contents->by_digest, view_of(digest)) = content;
    contents->bytes += bytes.len;
}

bool contents_find(struct view *bytes, const struct contents *contents, const cJSON *node)
{
    const struct buf *content = map_get(&contents->by_digest, view_of(json_text(node, "sha256")));
    *bytes = content ? buf_view(content) : VIEW("");
    return content || json_is(node, "kind", "absent") || json_is(node, "kind", "folder") ||
           json_integer(node, "size", -1) == 0;
}

bool contents_cover(const struct contents *contents, const cJSON *change)
{
    struct view bytes;
    return contents_find(&bytes, contents, json_get(change, "before")) &&
           contents_find(&bytes, contents, json_get(change, "after"));
}

bool change_nodes_equal(const cJSON *left, const cJSON *right)
{
    static const char *const members[] = {"kind", "mode", "sha256"};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (!string_equal(json_text(left, members[i]), json_text(right, members[i])))
            return false;
    return true;
}

bool change_equal(const cJSON *left, const cJSON *right)
{
    return change_nodes_equal(json_get(left, "before"), json_get(right, "before")) &&
           change_nodes_equal(json_get(left, "after"), json_get(right, "after"));
}

static int64_t mode_of(const cJSON *node)
{
    return json_string(node, "mode") ? strtol(json_text(node, "mode"), NULL, 8) : -1;
}

void changed_file_open(struct changed_file *file, const cJSON *change, const struct contents *contents)
{
    struct view before = {0};
    struct view after = {0};
    *file = (struct changed_file){.change = json_copy(change)};
    file->known = contents_find(&before, contents, json_get(change, "before")) &&
                  contents_find(&after, contents, json_get(change, "after")) &&
                  (json_string(change, "guarded") && before.len + after.len <= GUARDED_TEXT_BYTES
                       ? diff_compute_as_text
                       : diff_compute)(&file->diff, before, after, NULL);
    file->syntax =
        (struct diff_syntax){.unread = after, .next.language = language_by_file(view_of(json_text(change, "path")))};
    file->path = json_text(file->change, "path");
    file->guarded = json_string(change, "guarded") != NULL;
    file->conflict = json_string(change, "conflict") != NULL;
    file->renamed = json_string(change, "renamed_from") || json_string(change, "renamed_to");
    file->in_git = json_string(change, "in_git") != NULL;
    file->parts = 1 + file->diff.hunk_count;
    for (size_t i = 0; i < file->diff.hunk_count; i++) {
        file->parts += file->diff.hunks[i].line_count;
        file->has_markers |= diff_hunk_adds_conflict_marker(&file->diff.hunks[i]);
    }
    file->unseen = file->parts;
    file->seen = memory_new(file->parts, sizeof *file->seen);
    file->hunks_left_out = memory_new(file->diff.hunk_count + 1, sizeof *file->hunks_left_out);
}

bool changed_file_can_split(const struct changed_file *file)
{
    return file->diff.hunk_count && json_is(json_get(file->change, "before"), "kind", "file") &&
           json_is(json_get(file->change, "after"), "kind", "file");
}

void changed_file_split(struct changed_file *file, size_t hunk, size_t line)
{
    diff_split_hunk(&file->diff, hunk, line);
    bool *left_out = memory_new(file->diff.hunk_count + 1, sizeof *left_out);
    for (size_t i = 0; i < file->diff.hunk_count; i++)
        left_out[i] = file->hunks_left_out[i - (i > hunk)];
    free(file->hunks_left_out);
    file->hunks_left_out = left_out;
    free(file->seen);
    file->unseen = ++file->parts;
    file->seen = memory_new(file->parts, sizeof *file->seen);
}

void changed_file_see(struct changed_file *file, size_t part)
{
    file->unseen -= !file->seen[part];
    file->seen[part] = true;
    file->named |= !part;
}

void changed_file_free(struct changed_file *file)
{
    json_free_variable(&file->change);
    diff_free(&file->diff);
    diff_syntax_free(&file->syntax);
    free(file->seen);
    free(file->hunks_left_out);
}

void changed_file_summarise(struct line *out, const struct changed_file *file)
{
    const cJSON *before = json_get(file->change, "before");
    const cJSON *after = json_get(file->change, "after");
    if (file->in_git)
        line_format(out, STYLE(TONE_WARNING), "  only in git (%s)", json_text(file->change, "in_git"));
    if (json_string(file->change, "guarded"))
        line_format(out, STYLE(TONE_DANGER), "  %s", json_text(file->change, "guarded"));
    if (json_true(file->change, "ignored"))
        line_add_string(out, STYLE(TONE_MUTED), "  ignored");
    if (file->renamed) {
        bool from = json_string(file->change, "renamed_from") != NULL;
        line_format(out, STYLE(TONE_MUTED), "  renamed %s ", from ? "from" : "to");
        line_add(out, STYLE(TONE_MUTED), view_of(json_text(file->change, from ? "renamed_from" : "renamed_to")));
        return;
    }
    if (file->known) {
        line_add_string(out, STYLE(TONE_PLAIN), "  ");
        diff_render_counts(out, &file->diff);
    } else {
        line_add_string(out, STYLE(TONE_WARNING), "  no diff");
    }
    if (file->has_markers)
        line_add_string(out, STYLE(TONE_DANGER), "  conflict markers");
    if (json_is(after, "kind", "link") || json_is(after, "kind", "folder"))
        line_format(out, STYLE(TONE_WARNING), "  a %s", json_text(after, "kind"));
    int64_t old_mode = mode_of(before);
    int64_t new_mode = mode_of(after);
    if (old_mode >= 0 && new_mode >= 0 && old_mode != new_mode)
        line_format(out, STYLE(TONE_WARNING), "  mode %o to %o", (unsigned)old_mode, (unsigned)new_mode);
    else if (old_mode < 0 && new_mode >= 0 && (new_mode & 0111) && json_is(after, "kind", "file"))
        line_add_string(out, STYLE(TONE_WARNING), "  executable");
}

void changeset_free(struct changeset *set)
{
    for (size_t i = 0; i < set->count; i++)
        changed_file_free(&set->files[i]);
    free(set->files);
    map_free(&set->positions, free);
    json_free_variable(&set->summary);
    *set = (struct changeset){.revision = set->revision + 1};
}

static bool is_back_as_it_was(const cJSON *change)
{
    const cJSON *before = json_get(change, "before");
    const cJSON *after = json_get(change, "after");
    bool comparable =
        json_string(after, "sha256") || json_is(after, "kind", "absent") || json_is(after, "kind", "folder");
    return comparable && change_nodes_equal(before, after);
}

/* Two names that are not valid text can have the same `path`, and so can a file and its version in a commit. No path
 * holds two slashes in a row. */
static char *changeset_key(const cJSON *change)
{
    const char *encoded = json_string(change, "path_base64");
    if (!encoded && !json_string(change, "in_git"))
        return string_copy(json_text(change, "path"));
    return string_format("%s//%s//%s", json_text(change, "path"), json_text(change, "path_base64"),
                         json_text(change, "in_git"));
}

static size_t *changeset_position(const struct changeset *set, const cJSON *change)
{
    AUTO_FREE char *key = changeset_key(change);
    return map_get(&set->positions, view_of(key));
}

struct changed_file *changeset_find(const struct changeset *set, const cJSON *change)
{
    const size_t *position = changeset_position(set, change);
    return position ? &set->files[*position] : NULL;
}

struct changed_file *changeset_find_twin(const struct changeset *set, const struct changed_file *file)
{
    const char *path = json_string(file->change, json_get(file->change, "renamed_to") ? "renamed_to" : "renamed_from");
    const size_t *position = path ? map_get(&set->positions, view_of(path)) : NULL;
    return position ? &set->files[*position] : NULL;
}

void changeset_put(struct changeset *set, const struct changed_file *file)
{
    AUTO_FREE char *key = changeset_key(file->change);
    void **slot = map_slot(&set->positions, view_of(key));
    size_t *position = *slot;
    if (position) {
        changed_file_free(&set->files[*position]);
    } else {
        *slot = position = memory_new(1, sizeof *position);
        *position = set->count;
        (void)ARRAY_PUSH(set->files, set->count);
    }
    set->files[*position] = *file;
    set->revision++;
}

/* The last file takes its place. */
static void changeset_drop(struct changeset *set, struct changed_file *file)
{
    AUTO_FREE char *key = changeset_key(file->change);
    void **slot = map_slot(&set->positions, view_of(key));
    free(*slot);
    *slot = NULL;
    changed_file_free(file);
    set->revision++;
    if (file == &set->files[--set->count])
        return;
    *file = set->files[set->count];
    *changeset_position(set, file->change) = (size_t)(file - set->files);
}

void changeset_remove(struct changeset *set, const char *path)
{
    const size_t *position = map_get(&set->positions, view_of(path));
    if (position) {
        changeset_drop(set, &set->files[*position]);
        return;
    }
    for (size_t i = set->count; i--;)
        if (string_equal(set->files[i].path, path))
            changeset_drop(set, &set->files[i]);
}

void changeset_remove_in_git(struct changeset *set)
{
    for (size_t i = set->count; i--;)
        if (set->files[i].in_git)
            changeset_drop(set, &set->files[i]);
}

static void changeset_forget_rename(cJSON *change)
{
    cJSON_DeleteItemFromObjectCaseSensitive(change, "renamed_from");
    cJSON_DeleteItemFromObjectCaseSensitive(change, "renamed_to");
}

void changeset_add(struct changeset *set, const cJSON *change, const struct contents *contents)
{
    AUTO_JSON cJSON *whole = json_copy(change);
    struct changed_file *earlier = changeset_find(set, change);
    if (earlier && json_get(earlier->change, "before"))
        json_set(whole, "before", json_copy(json_get(earlier->change, "before")));
    /* A guarded file shows its lines, wherever they came from. */
    if (earlier || json_get(change, "guarded"))
        changeset_forget_rename(whole);
    if (earlier && is_back_as_it_was(whole)) {
        changeset_drop(set, earlier);
        return;
    }
    struct changed_file file;
    changed_file_open(&file, whole, contents);
    changeset_put(set, &file);
}

void changeset_sort(struct changeset *set, int (*compare)(const void *left, const void *right))
{
    size_t ordered = 1;
    while (ordered < set->count && compare(&set->files[ordered - 1], &set->files[ordered]) <= 0)
        ordered++;
    if (ordered >= set->count)
        return;
    qsort(set->files, set->count, sizeof *set->files, compare);
    for (size_t i = 0; i < set->count; i++)
        *changeset_position(set, set->files[i].change) = i;
    set->revision++;
}

/* The file's one side, if it has no other and could be half of a rename. */
static const cJSON *changeset_only_side(const struct changed_file *file, const char *side, const char *other)
{
    const cJSON *node = json_get(file->change, side);
    bool alone = json_is(json_get(file->change, other), "kind", "absent") && json_string(node, "sha256");
    return alone && !file->guarded && !file->conflict && !file->in_git && json_integer(node, "size", 1) ? node : NULL;
}

void changeset_pair_renames(struct changeset *set)
{
    struct map removed = {0};
    for (size_t i = 0; i < set->count; i++) {
        const cJSON *before = changeset_only_side(&set->files[i], "before", "after");
        if (set->files[i].renamed)
            changeset_forget_rename(set->files[i].change);
        set->files[i].renamed = false;
        if (before)
            *map_slot(&removed, view_of(json_text(before, "sha256"))) = &set->files[i];
    }
    for (size_t i = 0; removed.count && i < set->count; i++) {
        struct changed_file *file = &set->files[i];
        const cJSON *after = changeset_only_side(file, "after", "before");
        struct changed_file *twin = after ? map_get(&removed, view_of(json_text(after, "sha256"))) : NULL;
        if (!twin || twin->renamed || !change_nodes_equal(after, json_get(twin->change, "before")) ||
            twin->left_out != file->left_out)
            continue;
        json_set_string(file->change, "renamed_from", twin->path);
        json_set_string(twin->change, "renamed_to", file->path);
        file->renamed = twin->renamed = true;
    }
    map_free(&removed, NULL);
    set->revision++;
}

void changeset_add_summary(struct changeset *set, const cJSON *summary)
{
    if (json_get(summary, "ignored") || json_get(summary, "git"))
        summary_add(&set->summary, summary);
    set->revision++;
}

bool changeset_is_empty(const struct changeset *set)
{
    return !set->count && !set->summary;
}

void changeset_count_lines(struct line *out, const struct changeset *set)
{
    struct diff total = {0};
    for (size_t i = 0; i < set->count; i++) {
        total.added += set->files[i].renamed || set->files[i].in_git ? 0 : set->files[i].diff.added;
        total.removed += set->files[i].renamed || set->files[i].in_git ? 0 : set->files[i].diff.removed;
    }
    diff_render_counts(out, &total);
}

void changeset_total(struct line *out, const struct changeset *set)
{
    line_format(out, STYLE(TONE_PLAIN), "%zu file%s  ", set->count, wording_plural(set->count));
    changeset_count_lines(out, set);
    if (summary_ignored(set->summary))
        line_format(out, STYLE(TONE_MUTED), "  and %" PRId64 " ignored", summary_ignored(set->summary));
}

void changed_file_name(struct line *out, struct style style, const struct changed_file *file)
{
    line_add(out, style, view_of(json_text(file->change, "path")));
    bool renamed = file->renamed;
    if (!renamed && json_is(json_get(file->change, "before"), "kind", "absent"))
        line_add_string(out, STYLE(TONE_MUTED), "  new");
    if (!renamed && json_is(json_get(file->change, "after"), "kind", "absent"))
        line_add_string(out, STYLE(TONE_MUTED), "  deleted");
    changed_file_summarise(out, file);
}

void changed_file_render_entry(struct lines *out, const struct changed_file *file, size_t width)
{
    AUTO_LINE struct line name = {0};
    AUTO_LINE struct line first = {0};
    AUTO_LINE struct line rest = {0};
    line_add_string(&first, STYLE(TONE_MUTED), "• ");
    line_add_string(&rest, STYLE(TONE_MUTED), "  ");
    changed_file_name(&name, STYLE(TONE_PLAIN), file);
    wrap_line(out, &name, &(struct wrap){width, WRAP_EXACT, &first, &rest});
}

void changed_file_render_absence(struct lines *out, const struct changed_file *file, size_t width)
{
    bool folder = json_is(json_get(file->change, "before"), "kind", "folder") ||
                  json_is(json_get(file->change, "after"), "kind", "folder");
    if (file->renamed || file->diff.hunk_count || (folder && file->known && !file->diff.binary))
        return;
    if (file->known)
        diff_render(out, &file->diff, width);
    else
        wrap_text(out, STYLE(TONE_WARNING),
                  view_of(json_true(file->change, "direct") ? "A command changed this file; no copy was kept."
                                                            : "The content is too large to show, or was not kept."),
                  &(struct wrap){.width = width});
}
