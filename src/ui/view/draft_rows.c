#include "ui/view/draft_rows.h"

#include "ui/text/wrap.h"
#include "ui/view/wording.h"

#include <inttypes.h>

void draft_rows_amount(struct line *out, struct style style, const struct shown_draft *draft, bool with_lines)
{
    const struct changeset *set = &draft->changes;
    size_t files = shown_draft_files(draft);
    if (!files) {
        line_add_string(out, style, set->summary ? "git changes" : "ignored output");
        return;
    }
    line_format(out, style, "%zu file%s", files, wording_plural(files));
    if (with_lines) {
        line_add_string(out, style, "  ");
        changeset_count_lines(out, set);
    }
}

void draft_rows_left_out(struct line *out, struct style style, const struct tally *tally)
{
    if (tally->left_files)
        line_format(out, style, "%zu file%s", tally->left_files, wording_plural(tally->left_files));
    if (tally->left_hunks)
        line_format(out, style, "%s%zu hunk%s", tally->left_files ? " and " : "", tally->left_hunks,
                    wording_plural(tally->left_hunks));
}

static void draft_rows_size(struct line *out, int64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB"};
    if (bytes < 1024) {
        line_format(out, STYLE(TONE_MUTED), "%" PRId64 " byte%s", bytes, wording_plural((size_t)bytes));
        return;
    }
    double amount = (double)bytes / 1024;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    line_format(out, STYLE(TONE_MUTED), "%.1f %s", amount, units[unit]);
}

static void draft_rows_programs(struct line *out, const cJSON *unit)
{
    size_t count = (size_t)json_integer(unit, "programs", 0);
    AUTO_STRINGS struct strings names = {0};
    json_strings(&names, unit, "program_names");
    if (count && !json_true(unit, "is_folder")) {
        line_add_string(out, STYLE(TONE_WARNING), "  a program");
        return;
    }
    if (count)
        line_format(out, STYLE(TONE_WARNING), "  %zu program%s", count, wording_plural(count));
    AUTO_FREE char *folder = string_format("%s/", json_text(unit, "path"));
    for (size_t i = 0; i < names.count; i++) {
        size_t skipped = string_starts(names.items[i], folder) ? view_of(folder).len : 0;
        line_add_string(out, STYLE(TONE_WARNING), i ? ", " : ": ");
        line_add(out, STYLE(TONE_WARNING), view_from(view_of(names.items[i]), skipped));
    }
    if (names.count && names.count < count)
        line_add_string(out, STYLE(TONE_WARNING), ", …");
}

void draft_rows_unit(struct line *out, const cJSON *unit)
{
    size_t files = (size_t)json_integer(unit, "files", 0);
    line_add(out, STYLE(TONE_PLAIN), view_of(json_text(unit, "path")));
    if (json_true(unit, "is_folder"))
        line_format(out, STYLE(TONE_MUTED), "/  %zu file%s, ", files, wording_plural(files));
    else
        line_add_string(out, STYLE(TONE_MUTED), "  ");
    draft_rows_size(out, json_integer(unit, "bytes", 0));
    draft_rows_programs(out, unit);
    if (json_string(unit, "guarded"))
        line_format(out, STYLE(TONE_DANGER), "  %s", json_text(unit, "guarded"));
    if (json_string(unit, "conflict"))
        line_format(out, STYLE(TONE_MUTED), "  cannot land: %s", json_text(unit, "conflict"));
}

static void draft_rows_wrap(struct lines *out, const struct line *line, enum tone tone, const char *box, size_t width)
{
    AUTO_LINE struct line first = {0};
    AUTO_LINE struct line rest = {0};
    line_format(&first, STYLE(tone), "[%s] ", box);
    line_fill(&rest, STYLE(TONE_PLAIN), " ", BOX_CELLS);
    wrap_line(out, line, &(struct wrap){width, WRAP_EXACT, &first, &rest});
}

void draft_rows_add_boxed(struct lines *out, const struct line *line, enum choice choice, size_t width)
{
    static const struct {
        enum tone tone;
        const char *sign;
    } boxes[] = {
        [CHOICE_NONE] = {TONE_MUTED, " "}, [CHOICE_PART] = {TONE_WARNING, "◐"}, [CHOICE_ALL] = {TONE_GOOD, "✓"}};
    draft_rows_wrap(out, line, boxes[choice].tone, boxes[choice].sign, width);
}

void draft_rows_add_file(struct lines *out, const struct changed_file *file, struct style style, size_t width)
{
    AUTO_LINE struct line line = {0};
    enum choice choice = selection_of_file(file);
    changed_file_name(&line, style, file);
    if (file->conflict) {
        line_add_string(&line, STYLE(TONE_DANGER), "  conflict");
        draft_rows_wrap(out, &line, TONE_DANGER, "!", width);
        return;
    }
    if (choice != CHOICE_ALL)
        line_add_string(&line, STYLE(TONE_WARNING), choice == CHOICE_NONE ? "  left out" : "  partly left out");
    draft_rows_add_boxed(out, &line, choice, width);
}

void draft_rows_fade(struct lines *rows, size_t first)
{
    for (size_t i = first; i < rows->count; i++)
        for (size_t j = 0; j < rows->items[i].span_count; j++)
            if (rows->items[i].spans[j].style.tone != TONE_ESCAPE)
                rows->items[i].spans[j].style = STYLE_WITH(TONE_MUTED, EMPHASIS_DIM);
}
