#include "tools/builtin/line_ends.h"

#include "core/base/encoding.h"
#include "tools/builtin/nearest.h"
#include "tools/builtin/patch.h"

#include <stdlib.h>

/* Bounds the time that a long hunk can take on a file of repeated lines. */
enum { MAX_COMPARISONS = 50000000 };

struct target {
    struct view content;
    struct view *lines; /* each with its end */
    size_t count;
    size_t done; /* lines that are copied or replaced */
    size_t comparisons;
    size_t end_length; /* of the last line written. The bytes cannot tell: a line's own text may end in CR */
};

struct matches {
    size_t count;
    size_t first;
    size_t second;
};

static void target_free(struct target *target)
{
    free(target->lines);
}

/* git's own diffs carry the byte order mark in their first line. */
static struct view patch_comparable_line(struct view line, bool loosely)
{
    line.len -= view_ends(line, "\n") + view_ends(line, "\r\n");
    while (loosely && (view_ends(line, " ") || view_ends(line, "\t")))
        line.len--;
    return encoding_unmarked(line);
}

static bool is_old(const struct patch_line *line)
{
    return line->sign == ' ' || line->sign == '-';
}

static bool patch_fits(struct target *target, const struct hunk *hunk, size_t at, bool loosely)
{
    for (size_t i = 0; i < hunk->count; i++) {
        if (++target->comparisons > MAX_COMPARISONS)
            return false;
        if (is_old(&hunk->lines[i]) &&
            (at == target->count || !view_equal(patch_comparable_line(target->lines[at++], loosely),
                                                patch_comparable_line(hunk->lines[i].text, loosely))))
            return false;
    }
    return !hunk->at_end || at == target->count;
}

static void add_match(struct matches *matches, size_t at)
{
    if (matches->count < 2)
        *(matches->count ? &matches->second : &matches->first) = at;
    matches->count++;
}

static struct matches find_lines(struct target *target, const struct hunk *hunk, size_t from, bool loosely)
{
    struct matches matches = {0};
    for (size_t at = from; at <= target->count && matches.count < 2; at++)
        if (patch_fits(target, hunk, at, loosely))
            add_match(&matches, at);
    return matches;
}

/* Whole lines count before those that only begin with the anchor. */
static struct matches find_anchor(struct target *target, struct view anchor, size_t from)
{
    struct matches whole = {0};
    struct matches begun = {0};
    for (size_t at = from; at < target->count && ++target->comparisons <= MAX_COMPARISONS; at++) {
        struct view line = view_trim(target->lines[at]);
        if (view_equal(view_slice(line, 0, anchor.len), anchor))
            add_match(line.len == anchor.len ? &whole : &begun, at);
    }
    return whole.count ? whole : begun;
}

static bool refuse_missing(struct buf *advice, struct target *target, const struct hunk *hunk, struct error *err)
{
    if (find_lines(target, hunk, 0, true).count)
        return error_set(err, ERROR_INVALID,
                         "its lines come before its @@ line or the end of the previous hunk. Put hunks in the file's "
                         "order, and join those that overlap");
    if (target->count == 1 && view_find_byte(patch_comparable_line(target->content, false), '\r') != NOT_FOUND)
        return error_set(err, ERROR_INVALID, "the file's lines end in CR alone; use edit_file");
    AUTO_BUF struct buf wanted = {0};
    AUTO_BUF struct buf normal = {0};
    for (size_t i = 0; i < hunk->count; i++)
        if (is_old(&hunk->lines[i]))
            buf_format(&wanted, "%.*s\n", VIEW_ARGS(hunk->lines[i].text));
    line_ends_normalise(&normal, target->content);
    bool near = nearest_show(advice, buf_view(&normal), buf_view(&wanted));
    return error_set(err, ERROR_NOT_FOUND,
                     "its context and - lines were not found%s. Copy them exactly from the file%s",
                     hunk->at_end ? " at the end" : "", near ? ". The nearest text is:" : "");
}

static bool patch_locate(size_t *at, struct buf *advice, struct target *target, const struct hunk *hunk,
                         struct error *err)
{
    size_t from = target->done;
    bool pinned = false; /* by an anchor that occurs once */
    bool has_old = false;
    for (size_t i = 0; i < hunk->count; i++)
        has_old |= is_old(&hunk->lines[i]);
    for (size_t i = 0; i < hunk->count && hunk->lines[i].sign == '@'; i++) {
        /* An anchor that is absent, or was passed by an earlier hunk, narrows nothing. */
        struct matches anchors = find_anchor(target, hunk->lines[i].text, from);
        pinned = anchors.count == 1 || (pinned && anchors.count);
        if (anchors.count)
            from = anchors.first + !has_old;
    }
    bool numbered = has_old && hunk->start > from && hunk->start <= target->count;
    if (numbered && patch_fits(target, hunk, (size_t)hunk->start - 1, false)) {
        *at = (size_t)hunk->start - 1;
        return true;
    }
    struct matches matches = find_lines(target, hunk, from, false);
    if (!matches.count)
        matches = find_lines(target, hunk, from, true);
    *at = matches.first;
    if (target->comparisons > MAX_COMPARISONS)
        return error_set(err, ERROR_LIMIT, "finding its place takes too long; use fewer and shorter hunks");
    if (!matches.count)
        return refuse_missing(advice, target, hunk, err);
    if (matches.count == 1 || pinned)
        return true;
    if (!has_old)
        return error_set(err, ERROR_INVALID,
                         "it has no context. Add the unchanged lines around it, each after a space");
    return error_set(err, ERROR_INVALID,
                     "it fits both at line %zu and at line %zu. Add context lines to single one out", matches.first + 1,
                     matches.second + 1);
}

static struct view end_near(const struct target *target, size_t index)
{
    index = size_min(index, target->count - 1);
    if (target->count && index && !view_ends(target->lines[index], "\n"))
        index--;
    return target->count && view_ends(target->lines[index], "\r\n") ? VIEW("\r\n") : VIEW("\n");
}

static void write_line(struct buf *out, struct target *target, struct view text, struct view end)
{
    buf_append(out, text);
    buf_append(out, end);
    target->end_length = end.len;
}

static void copy_until(struct buf *out, struct target *target, size_t end)
{
    for (; target->done < size_min(end, target->count); target->done++) {
        struct view line = target->lines[target->done];
        line.len -= view_ends(line, "\n") + view_ends(line, "\r\n");
        write_line(out, target, line, end_near(target, target->done));
    }
}

static void write_hunk(struct buf *out, struct target *target, const struct hunk *hunk)
{
    for (size_t i = 0; i < hunk->count; i++) {
        const struct patch_line *line = &hunk->lines[i];
        if (line->sign == ' ') {
            copy_until(out, target, target->done + 1);
        } else if (line->sign == '-') {
            target->done++;
        } else if (line->sign == '+') {
            write_line(out, target, line->text, end_near(target, target->done ? target->done - 1 : 0));
        }
    }
}

bool patch_apply(struct buf *out, struct buf *advice, const struct file_patch *file, struct view content,
                 struct error *err)
{
    CLEANUP(target_free) struct target target = {.content = content};
    for (struct view rest = content, line; rest.len; rest = view_from(rest, line.len)) {
        size_t end = view_find_byte(rest, '\n');
        line = end == NOT_FOUND ? rest : view_slice(rest, 0, end + 1);
        *ARRAY_PUSH(target.lines, target.count) = line;
    }
    bool unended = content.len && !view_ends(content, "\n");
    for (size_t i = 0; i < file->count; i++) {
        const struct hunk *hunk = &file->hunks[i];
        size_t at = 0;
        if (!patch_locate(&at, advice, &target, hunk, err))
            return error_prefix(err, "hunk %zu of %s", i + 1, file->path);
        copy_until(out, &target, at);
        write_hunk(out, &target, hunk);
        unended = hunk->new_unended || (unended && !hunk->old_unended);
    }
    copy_until(out, &target, target.count);
    if (unended)
        buf_truncate(out, out->len - target.end_length);
    return true;
}
