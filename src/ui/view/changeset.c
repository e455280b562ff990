#include "ui/view/changeset.h"

#include "ui/text/wrap.h"
#include "ui/view/summary.h"
#include "ui/view/wording.h"

#include <inttypes.h>
#include <stdlib.h>

#define CONTENTS_MAX_BYTES MIB(256)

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

static bool content_of(struct view *bytes, const cJSON *node, const struct contents *contents)
{
    const struct buf *content = map_get(&contents->by_digest, view_of(json_text(node, "sha256")));
    *bytes = content ? buf_view(content) : VIEW("");
    return content || json_is(node, "kind", "absent") || json_is(node, "kind", "folder") ||
           json_integer(node, "size", -1) == 0;
}

static bool is_renamed(const cJSON *change)
{
    return json_string(change, "renamed_from") || json_string(change, "renamed_to");
}

static int64_t mode_of(const cJSON *node)
{
    return json_string(node, "mode") ? strtol(json_text(node, "mode"), NULL, 8) : -1;
}

void changed_file_open(struct changed_file *file, const cJSON *change, const struct contents *contents)
{
    struct view before;
    struct view after = {0};
    *file = (struct changed_file){.change = json_copy(change)};
    file->known = content_of(&before, json_get(change, "before"), contents) &&
                  content_of(&after, json_get(change, "after"), contents) &&
                  diff_compute(&file->diff, before, after, NULL);
    file->syntax =
        (struct diff_syntax){.unread = after, .next.language = language_by_file(view_of(json_text(change, "path")))};
}

void changed_file_free(struct changed_file *file)
{
    json_free_variable(&file->change);
    diff_free(&file->diff);
    diff_syntax_free(&file->syntax);
}

bool changed_file_is_renamed(const struct changed_file *file)
{
    return is_renamed(file->change);
}

void changed_file_summarise(struct line *out, const struct changed_file *file)
{
    const cJSON *before = json_get(file->change, "before");
    const cJSON *after = json_get(file->change, "after");
    if (json_string(file->change, "guarded"))
        line_format(out, STYLE(TONE_DANGER), "  %s", json_text(file->change, "guarded"));
    if (json_true(file->change, "ignored"))
        line_add_string(out, STYLE(TONE_MUTED), "  ignored");
    if (is_renamed(file->change)) {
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
    return comparable && json_is(before, "kind", json_text(after, "kind")) && mode_of(before) == mode_of(after) &&
           string_equal(json_text(before, "sha256"), json_text(after, "sha256"));
}

/* The last file takes the place of one that was freed. */
static void close_gap(struct changeset *set, void **slot)
{
    size_t position = *(size_t *)*slot;
    free(*slot);
    *slot = NULL;
    if (position == --set->count)
        return;
    set->files[position] = set->files[set->count];
    size_t *moved = map_get(&set->positions, view_of(json_text(set->files[position].change, "path")));
    *moved = position;
}

void changeset_add(struct changeset *set, const cJSON *change, const struct contents *contents)
{
    AUTO_JSON cJSON *whole = json_copy(change);
    void **slot = map_slot(&set->positions, view_of(json_text(change, "path")));
    size_t *position = *slot;
    if (position) {
        const cJSON *original = json_get(set->files[*position].change, "before");
        if (original)
            json_set(whole, "before", json_copy(original));
        cJSON_DeleteItemFromObjectCaseSensitive(whole, "renamed_from");
        cJSON_DeleteItemFromObjectCaseSensitive(whole, "renamed_to");
        changed_file_free(&set->files[*position]);
        if (is_back_as_it_was(whole)) {
            close_gap(set, slot);
            set->revision++;
            return;
        }
    } else {
        *slot = position = memory_new(1, sizeof *position);
        *position = set->count;
        (void)ARRAY_PUSH(set->files, set->count);
    }
    changed_file_open(&set->files[*position], whole, contents);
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

void changeset_total(struct line *out, const struct changeset *set)
{
    struct diff total = {0};
    for (size_t i = 0; i < set->count; i++) {
        total.added += is_renamed(set->files[i].change) ? 0 : set->files[i].diff.added;
        total.removed += is_renamed(set->files[i].change) ? 0 : set->files[i].diff.removed;
    }
    line_format(out, STYLE(TONE_PLAIN), "%zu file%s  ", set->count, wording_plural(set->count));
    diff_render_counts(out, &total);
    if (summary_ignored(set->summary))
        line_format(out, STYLE(TONE_MUTED), "  and %" PRId64 " ignored", summary_ignored(set->summary));
}

static void add_name(struct line *out, struct style style, const struct changed_file *file)
{
    line_add(out, style, view_of(json_text(file->change, "path")));
    bool renamed = is_renamed(file->change);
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
    add_name(&name, STYLE(TONE_PLAIN), file);
    wrap_line(out, &name, &(struct wrap){width, WRAP_EXACT, &first, &rest});
}

void changed_file_render_name(struct lines *out, const struct changed_file *file, size_t width)
{
    AUTO_LINE struct line name = {0};
    add_name(&name, STYLE(TONE_TITLE), file);
    wrap_line(out, &name, &(struct wrap){.width = width, .mode = WRAP_EXACT});
    if (is_renamed(file->change) || file->diff.hunk_count)
        return;
    if (file->known)
        diff_render(out, &file->diff, width);
    else
        wrap_text(out, STYLE(TONE_WARNING),
                  view_of(json_true(file->change, "direct") ? "A command changed this file; no copy was kept."
                                                            : "The content is too large to show, or was not kept."),
                  &(struct wrap){.width = width});
}
