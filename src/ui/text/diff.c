#include "ui/text/diff.h"

#include <git2.h>
#include <stdlib.h>

enum { MARKER_BYTES = 7 };

void diff_free(struct diff *diff)
{
    for (size_t i = 0; i < diff->hunk_count; i++) {
        for (size_t j = 0; j < diff->hunks[i].line_count; j++)
            buf_free(&diff->hunks[i].lines[j].text);
        free(diff->hunks[i].lines);
    }
    free(diff->hunks);
    *diff = (struct diff){0};
}

/* A side that has no line is numbered by the line before it. */
size_t diff_offset(size_t start, size_t count)
{
    return count ? start - 1 : start;
}

static void add_line(struct diff *diff, struct diff_hunk *hunk, const git_diff_line *source)
{
    bool added = source->origin == GIT_DIFF_LINE_ADDITION;
    bool removed = source->origin == GIT_DIFF_LINE_DELETION;
    /* The others are remarks about a last newline, which each line's own ending records. */
    if (!added && !removed && source->origin != GIT_DIFF_LINE_CONTEXT)
        return;
    struct diff_line *line = ARRAY_PUSH(hunk->lines, hunk->line_count);
    line->kind = added ? DIFF_ADDED : removed ? DIFF_REMOVED : DIFF_CONTEXT;
    line->old_number = added ? 0 : (size_t)source->old_lineno;
    line->new_number = removed ? 0 : (size_t)source->new_lineno;
    diff->added += added;
    diff->removed += removed;

    static const size_t ending_bytes[] = {[DIFF_LF] = 1, [DIFF_CRLF] = 2, [DIFF_NO_NEWLINE] = 0};
    struct view text = {source->content, source->content_len};
    line->ending = view_ends(text, "\r\n") ? DIFF_CRLF : view_ends(text, "\n") ? DIFF_LF : DIFF_NO_NEWLINE;
    buf_append(&line->text, view_slice(text, 0, text.len - ending_bytes[line->ending]));
    diff->has_lf |= line->ending == DIFF_LF;
    diff->has_crlf |= line->ending == DIFF_CRLF;
}

/* Pairs each run of removed lines with the added lines that follow it, in order. */
static void pair_lines(struct diff_hunk *hunk)
{
    size_t old = 0;
    for (size_t i = 0; i < hunk->line_count; i++) {
        struct diff_line *line = &hunk->lines[i];
        if (line->kind == DIFF_CONTEXT || (line->kind == DIFF_REMOVED && (!i || line[-1].kind != DIFF_REMOVED)))
            old = i;
        if (line->kind == DIFF_ADDED && hunk->lines[old].kind == DIFF_REMOVED) {
            line->partner = &hunk->lines[old];
            hunk->lines[old++].partner = line;
        }
    }
}

static void diff_measure_hunk(struct diff_hunk *hunk, size_t old_offset, size_t new_offset)
{
    hunk->old_count = hunk->new_count = 0;
    for (size_t i = 0; i < hunk->line_count; i++) {
        hunk->old_count += hunk->lines[i].kind != DIFF_ADDED;
        hunk->new_count += hunk->lines[i].kind != DIFF_REMOVED;
    }
    hunk->old_start = old_offset + (hunk->old_count > 0);
    hunk->new_start = new_offset + (hunk->new_count > 0);
}

void diff_split_hunk(struct diff *diff, size_t index, size_t line)
{
    (void)ARRAY_PUSH(diff->hunks, diff->hunk_count);
    for (size_t i = diff->hunk_count - 1; i > index + 1; i--)
        diff->hunks[i] = diff->hunks[i - 1];
    struct diff_hunk *first = &diff->hunks[index];
    struct diff_hunk *second = first + 1;
    size_t old_offset = diff_offset(first->old_start, first->old_count);
    size_t new_offset = diff_offset(first->new_start, first->new_count);
    *second = (struct diff_hunk){0};
    for (size_t i = line; i < first->line_count; i++)
        *ARRAY_PUSH(second->lines, second->line_count) = first->lines[i];
    first->line_count = line;
    diff_measure_hunk(first, old_offset, new_offset);
    diff_measure_hunk(second, old_offset + first->old_count, new_offset + first->new_count);
    pair_lines(second);
}

bool diff_hunk_adds_conflict_marker(const struct diff_hunk *hunk)
{
    for (size_t i = 0; i < hunk->line_count; i++) {
        struct view text = buf_view(&hunk->lines[i].text);
        if (hunk->lines[i].kind == DIFF_ADDED && (view_starts(text, "<<<<<<<") || view_starts(text, ">>>>>>>")) &&
            (text.len == MARKER_BYTES || text.data[MARKER_BYTES] == ' '))
            return true;
    }
    return false;
}

static bool add_hunk(struct diff *diff, git_patch *patch, size_t index)
{
    const git_diff_hunk *source;
    size_t count;
    if (git_patch_get_hunk(&source, &count, patch, index) < 0)
        return false;
    struct diff_hunk *hunk = ARRAY_PUSH(diff->hunks, diff->hunk_count);
    hunk->old_start = (size_t)source->old_start;
    hunk->old_count = (size_t)source->old_lines;
    hunk->new_start = (size_t)source->new_start;
    hunk->new_count = (size_t)source->new_lines;
    for (size_t i = 0; i < count; i++) {
        const git_diff_line *line;
        if (git_patch_get_line_in_hunk(&line, patch, index, i) < 0)
            return false;
        add_line(diff, hunk, line);
    }
    pair_lines(hunk);
    diff->digits = 1;
    size_t past = size_max(hunk->old_start + hunk->old_count, hunk->new_start + hunk->new_count);
    for (size_t last = past - 1; last >= 10; last /= 10)
        diff->digits++;
    return true;
}

static bool add_hunks(struct diff *diff, struct view before, struct view after)
{
    git_diff_options options;
    /* Not before the process is confined: if it can, libgit2 first reads every certificate that the system trusts. */
    if (git_libgit2_init() < 0 || git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION) < 0)
        return false;
    /* libgit2's own guess would let a few odd bytes hide a script's text from the approver. */
    options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
    git_patch *patch = NULL;
    bool ok = git_patch_from_buffers(&patch, before.data, before.len, NULL, after.data, after.len, NULL, &options) == 0;
    for (size_t i = 0; ok && i < git_patch_num_hunks(patch); i++)
        ok = add_hunk(diff, patch, i);
    git_patch_free(patch);
    return ok;
}

bool diff_compute(struct diff *diff, struct view before, struct view after, struct error *err)
{
    bool binary = view_find_byte(before, '\0') != NOT_FOUND || view_find_byte(after, '\0') != NOT_FOUND;
    if (!binary || view_equal(before, after))
        return diff_compute_as_text(diff, before, after, err);
    *diff = (struct diff){.binary = true, .old_size = before.len, .new_size = after.len};
    return true;
}

bool diff_compute_as_text(struct diff *diff, struct view before, struct view after, struct error *err)
{
    *diff = (struct diff){.old_size = before.len, .new_size = after.len};
    if (view_equal(before, after) || add_hunks(diff, before, after))
        return true;
    diff_free(diff);
    const git_error *cause = git_error_last();
    return error_set(err, ERROR_FAILED, "cannot compare the two versions: %s",
                     cause ? cause->message : "libgit2 did not start");
}
