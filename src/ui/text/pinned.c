#include "ui/text/pinned.h"

#include "ui/text/diff.h"
#include "ui/text/wrap.h"

/* Every row of outside text starts with a mark, so that none can pass for Holdfast's own words. */
static void pinned_add_row(struct lines *out, const char *mark, enum tone tone, struct view text, size_t width)
{
    AUTO_LINE struct line first = {0};
    AUTO_LINE struct line rest = {0};
    AUTO_LINE struct line line = {0};
    line_add_string(&first, STYLE(TONE_ACCENT), mark);
    line_add_string(&rest, STYLE(TONE_ACCENT), "┆ ");
    line_add(&line, STYLE(tone), text);
    wrap_line(out, &line, &(struct wrap){width, WRAP_EXACT, &first, &rest});
}

static bool pinned_add_difference(struct lines *out, const char *before, const char *after, size_t width)
{
    static const struct {
        const char *mark;
        enum tone tone;
    } looks[] = {
        [DIFF_CONTEXT] = {"│ ", TONE_MUTED}, [DIFF_ADDED] = {"+ ", TONE_GOOD}, [DIFF_REMOVED] = {"- ", TONE_DANGER}};
    AUTO_DIFF struct diff diff = {0};
    if (!diff_compute(&diff, view_of(before), view_of(after), NULL))
        return false;
    for (const struct diff_hunk *hunk = diff.hunks; hunk && hunk < diff.hunks + diff.hunk_count; hunk++) {
        if (hunk != diff.hunks)
            pinned_add_row(out, "⋮", TONE_MUTED, VIEW(""), width);
        for (const struct diff_line *line = hunk->lines; line < hunk->lines + hunk->line_count; line++)
            pinned_add_row(out, looks[line->kind].mark, looks[line->kind].tone, buf_view(&line->text), width);
    }
    return diff.hunk_count > 0;
}

void pinned_render(struct lines *out, const cJSON *items, size_t width)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, items) {
        pinned_add_row(out, "", TONE_TITLE, view_of(json_text(item, "title")), width);
        const char *before = json_string(item, "before");
        if (before && pinned_add_difference(out, before, json_text(item, "after"), width)) {
            if (!json_true(item, "whole"))
                continue;
            pinned_add_row(out, "", TONE_TITLE, VIEW("In full"), width);
        }
        for (struct view rest = view_of(json_text(item, "after")), line; view_split(&rest, '\n', &line);)
            pinned_add_row(out, "│ ", TONE_PLAIN, line, width);
    }
}
