#include "ui/view/marks.h"

#include "core/base/digest.h"

#include <stdlib.h>

/* A run of changed lines with no unchanged line among them. */
struct edit {
    size_t start, end; /* the lines of the base that it replaces, from 0 */
    struct buf removed, added;
    size_t hunk, first, past; /* its lines in the diff that it was found in */
    bool left_out;
};

struct edits {
    struct edit *items;
    size_t count;
};

struct mark {
    struct edit edit;
    char *base; /* the digest of the version whose lines `edit` counts */
    bool live;  /* the draft held it when the file was last seen */
};

struct file_marks {
    struct mark *items;
    size_t count;
    bool whole;              /* the file is in the draft, and left out as a whole */
    struct strings versions; /* the fingerprints that it has had while it was */
};

static void marks_free_edit(struct edit *edit)
{
    buf_free(&edit->removed);
    buf_free(&edit->added);
}

static void marks_free_edits(struct edits *edits)
{
    for (size_t i = 0; i < edits->count; i++)
        marks_free_edit(&edits->items[i]);
    free(edits->items);
    *edits = (struct edits){0};
}

static void marks_free_mark(struct mark *mark)
{
    marks_free_edit(&mark->edit);
    free(mark->base);
}

static void marks_release(void *value)
{
    struct file_marks *known = value;
    for (size_t i = 0; i < known->count; i++)
        marks_free_mark(&known->items[i]);
    free(known->items);
    strings_free(&known->versions);
    free(known);
}

void marks_free(struct marks *marks)
{
    map_free(&marks->by_file, marks_release);
}

static struct file_marks *marks_find(struct marks *marks, const char *draft, const char *path, bool creating)
{
    AUTO_FREE char *key = string_format("%s/%s", draft, path);
    struct file_marks *known = map_get(&marks->by_file, view_of(key));
    if (!known && creating)
        *map_slot(&marks->by_file, view_of(key)) = known = memory_new(1, sizeof *known);
    return known;
}

static void marks_list_edits(struct edits *edits, const struct diff *diff)
{
    for (size_t i = 0; i < diff->hunk_count; i++) {
        const struct diff_hunk *hunk = &diff->hunks[i];
        size_t offset = diff_offset(hunk->old_start, hunk->old_count);
        struct edit *edit = NULL;
        for (size_t j = 0; j < hunk->line_count; j++) {
            const struct diff_line *line = &hunk->lines[j];
            if (line->kind == DIFF_CONTEXT) {
                edit = NULL;
                offset++;
                continue;
            }
            if (!edit) {
                edit = ARRAY_PUSH(edits->items, edits->count);
                *edit = (struct edit){.start = offset, .hunk = i, .first = j};
            }
            struct buf *text = line->kind == DIFF_ADDED ? &edit->added : &edit->removed;
            buf_append(text, buf_view(&line->text));
            buf_append_byte(text, '\n');
            offset += line->kind == DIFF_REMOVED;
            edit->end = offset;
            edit->past = j + 1;
        }
    }
}

static const char *marks_base(const struct changed_file *file)
{
    return json_text(json_get(file->change, "before"), "sha256");
}

/* With `edits` it stays the same when the person's own edits are merged in. */
static struct digest marks_fingerprint(const struct changed_file *file, const struct edits *edits)
{
    const cJSON *after = json_get(file->change, "after");
    AUTO_BUF struct buf text = {0};
    buf_format(&text, "%s %s %s\n", json_text(after, "kind"), json_text(after, "mode"),
               edits && edits->count ? "" : json_text(after, "sha256"));
    for (size_t i = 0; edits && i < edits->count; i++) {
        buf_format(&text, "%zu %zu\n", edits->items[i].removed.len, edits->items[i].added.len);
        buf_append(&text, buf_view(&edits->items[i].removed));
        buf_append(&text, buf_view(&edits->items[i].added));
    }
    return digest_of(buf_view(&text));
}

/* Where a line boundary of one version lies in the next. Within a change it goes to that change's start or end. */
static size_t marks_follow_line(const struct edits *moves, size_t line, bool is_end)
{
    size_t added = 0;
    size_t removed = 0;
    for (size_t i = 0; i < moves->count; i++) {
        const struct edit *move = &moves->items[i];
        size_t count = view_count_byte(buf_view(&move->added), '\n');
        if (is_end ? line <= move->start : line < move->start)
            break;
        if (line < move->end)
            return move->start + added - removed + (is_end ? count : 0);
        added += count;
        removed += move->end - move->start;
    }
    return line + added - removed;
}

/* Counts each mark's lines in the file's present base, as far as both versions are at hand. */
static void marks_rebase(struct file_marks *known, const struct changed_file *file, const struct contents *contents)
{
    struct view now;
    if (!*marks_base(file) || !contents_find(&now, contents, json_get(file->change, "before")))
        return;
    CLEANUP(marks_free_edits) struct edits moves = {0};
    const struct buf *compared = NULL;
    for (size_t i = 0; i < known->count; i++) {
        struct mark *mark = &known->items[i];
        const struct buf *then = map_get(&contents->by_digest, view_of(mark->base));
        if (!then || string_equal(mark->base, marks_base(file)))
            continue;
        if (then != compared) {
            AUTO_DIFF struct diff diff = {0};
            if (!diff_compute_as_text(&diff, buf_view(then), now, NULL))
                continue;
            marks_free_edits(&moves);
            marks_list_edits(&moves, &diff);
            compared = then;
        }
        mark->edit.start = marks_follow_line(&moves, mark->edit.start, false);
        mark->edit.end = size_max(mark->edit.start, marks_follow_line(&moves, mark->edit.end, true));
        string_replace(&mark->base, marks_base(file));
    }
}

static bool marks_edits_meet(const struct edit *left, const struct edit *right)
{
    return left->start <= right->end && right->start <= left->end;
}

static bool marks_edits_equal(const struct edit *left, const struct edit *right)
{
    return view_equal(buf_view(&left->removed), buf_view(&right->removed)) &&
           view_equal(buf_view(&left->added), buf_view(&right->added));
}

static bool marks_has_lines(struct view text, struct view lines)
{
    AUTO_BUF struct buf needle = {0};
    buf_append_byte(&needle, '\n');
    buf_append(&needle, lines);
    return lines.len &&
           (view_equal(view_slice(text, 0, lines.len), lines) || view_find(text, buf_view(&needle)) != NOT_FOUND);
}

/* Whether one is a later or an earlier stage of the other. */
static bool marks_edits_nest(const struct edit *left, const struct edit *right)
{
    if (!left->added.len && !right->added.len)
        return true;
    return marks_has_lines(buf_view(&left->added), buf_view(&right->added)) ||
           marks_has_lines(buf_view(&right->added), buf_view(&left->added));
}

/* Among lines that repeat, a diff may put the same insertion or removal a few lines on, which rotates its text. */
static bool marks_edit_has_slid(const struct edit *old, const struct edit *new)
{
    if (old->added.len != new->added.len || old->removed.len != new->removed.len)
        return false;
    const struct buf *text = old->added.len ? &old->added : &old->removed;
    AUTO_BUF struct buf twice = {0};
    buf_append(&twice, buf_view(text));
    buf_append(&twice, buf_view(text));
    if (old->added.len && old->removed.len)
        return marks_edits_equal(old, new);
    return marks_has_lines(buf_view(&twice), buf_view(old->added.len ? &new->added : &new->removed));
}

static void marks_report(struct changed_file *file, enum left_out_news news)
{
    if (news > file->left_out_news)
        file->left_out_news = news;
}

static void marks_match(const struct mark *mark, struct edits *edits, struct changed_file *file)
{
    bool placed = string_equal(mark->base, marks_base(file));
    bool found = false;
    for (size_t i = 0; placed && i < edits->count; i++) {
        struct edit *edit = &edits->items[i];
        if (marks_edits_meet(&mark->edit, edit) && (mark->live || marks_edits_nest(&mark->edit, edit)))
            found = edit->left_out = true;
    }
    for (size_t i = 0; !found && (mark->live || !placed) && i < edits->count; i++)
        if (marks_edit_has_slid(&mark->edit, &edits->items[i]))
            edits->items[i].left_out = true;
    /* If its place cannot be told, any part of the file may hold it. */
    if (mark->live && !found && (!file->known || file->diff.binary || !placed)) {
        file->left_out = true;
        marks_report(file, LEFT_OUT_WITH_MORE);
    }
}

static enum left_out_news marks_news_of(const struct file_marks *known, const struct edit *edit)
{
    enum left_out_news news = LEFT_OUT_WITH_MORE;
    for (size_t i = 0; i < known->count; i++) {
        const struct mark *mark = &known->items[i];
        if (!marks_edits_meet(&mark->edit, edit) || !marks_edits_equal(&mark->edit, edit))
            continue;
        if (mark->live)
            return LEFT_OUT_NO_NEWS;
        news = LEFT_OUT_AGAIN;
    }
    return news;
}

/* From the end, so that the edits before a split keep their places. The unchanged lines are shared out. */
static void marks_split(struct changed_file *file, const struct edits *edits)
{
    for (size_t i = edits->count; i--;) {
        const struct edit *edit = &edits->items[i];
        size_t hunk = edit->hunk;
        if (i && edit[-1].hunk == hunk && edit[-1].left_out != edit->left_out)
            changed_file_split(file, hunk++, (edit[-1].past + edit->first + 1) / 2);
        file->hunks_left_out[hunk] = edit->left_out;
    }
}

/* Takes the text of the edits that are left out. With `deciding`, what is selected ends the marks in its place. */
static void marks_keep(struct file_marks *known, const struct changed_file *file, struct edits *edits, bool deciding)
{
    const struct digest versions[] = {marks_fingerprint(file, NULL), marks_fingerprint(file, edits)};
    known->whole = file->left_out;
    if (deciding && !file->left_out)
        strings_free(&known->versions);
    for (size_t i = 0; file->left_out && i < COUNT_OF(versions); i++)
        if (!strings_contain(&known->versions, versions[i].hex))
            strings_add(&known->versions, versions[i].hex);
    size_t kept = 0;
    for (size_t i = 0; i < known->count; i++) {
        struct mark *mark = &known->items[i];
        bool ended = deciding && mark->live;
        for (size_t j = 0; !ended && j < edits->count; j++) {
            const struct edit *edit = &edits->items[j];
            ended = marks_edits_meet(&mark->edit, edit) &&
                    (edit->left_out ? marks_edits_equal(&mark->edit, edit) : deciding);
        }
        mark->live = false;
        if (ended)
            marks_free_mark(mark);
        else
            known->items[kept++] = *mark;
    }
    known->count = kept;
    for (size_t i = 0; i < edits->count; i++) {
        struct edit *edit = &edits->items[i];
        if (!edit->left_out)
            continue;
        *ARRAY_PUSH(known->items, known->count) = (struct mark){*edit, string_copy(marks_base(file)), true};
        edit->removed = edit->added = (struct buf){0};
    }
}

void marks_note(struct marks *marks, const char *draft, const struct changed_file *file)
{
    struct file_marks *known = marks_find(marks, draft, file->path, true);
    CLEANUP(marks_free_edits) struct edits edits = {0};
    marks_list_edits(&edits, &file->diff);
    for (size_t i = 0; i < edits.count; i++)
        edits.items[i].left_out = file->left_out || file->hunks_left_out[edits.items[i].hunk];
    marks_keep(known, file, &edits, true);
}

void marks_suspend(struct marks *marks, const char *draft, const char *path)
{
    struct file_marks *known = marks_find(marks, draft, path, false);
    if (!known)
        return;
    known->whole = false;
    for (size_t i = 0; i < known->count; i++)
        known->items[i].live = false;
}

void marks_apply(struct marks *marks, const char *draft, struct changed_file *file, const struct contents *contents)
{
    struct file_marks *known = marks_find(marks, draft, file->path, false);
    if (!known)
        return;
    CLEANUP(marks_free_edits) struct edits edits = {0};
    marks_list_edits(&edits, &file->diff);
    marks_rebase(known, file, contents);
    const struct digest versions[] = {marks_fingerprint(file, NULL), marks_fingerprint(file, &edits)};
    bool familiar =
        strings_contain(&known->versions, versions[0].hex) || strings_contain(&known->versions, versions[1].hex);
    file->left_out = known->whole || familiar;
    if (file->left_out) {
        marks_report(file, !familiar ? LEFT_OUT_WITH_MORE : known->whole ? LEFT_OUT_NO_NEWS : LEFT_OUT_AGAIN);
    } else {
        for (size_t i = 0; i < known->count; i++)
            marks_match(&known->items[i], &edits, file);
        for (size_t i = 0; i < edits.count; i++) {
            if (!edits.items[i].left_out)
                continue;
            marks_report(file, marks_news_of(known, &edits.items[i]));
            file->left_out |= !changed_file_can_split(file);
        }
    }
    for (size_t i = 0; i < edits.count; i++)
        edits.items[i].left_out |= file->left_out;
    if (!file->left_out)
        marks_split(file, &edits);
    marks_keep(known, file, &edits, false);
}
