#include "ui/panes/draft_request.h"

#include "ui/text/wrap.h"
#include "ui/view/draft_rows.h"
#include "ui/view/summary.h"
#include "ui/view/wording.h"

enum { LABEL_CELLS = 9, MOST_NAMED = 3 };

static void draft_request_add(struct lines *rows, enum tone tone, const char *label, const struct line *text,
                              size_t width)
{
    AUTO_LINE struct line first = {0};
    AUTO_LINE struct line rest = {0};
    line_format(&first, STYLE(tone), "%-*s", LABEL_CELLS, label);
    line_fill(&rest, STYLE(TONE_PLAIN), " ", first.cells);
    if (text->cells)
        wrap_line(rows, text, &(struct wrap){width, WRAP_WORDS, &first, &rest});
}

static void draft_request_add_text(struct lines *rows, const char *label, const char *text, size_t width)
{
    AUTO_LINE struct line line = {0};
    line_add(&line, STYLE(TONE_WARNING), view_of(text));
    draft_request_add(rows, TONE_MUTED, label, &line, width);
}

/* The draft's conflicts come first among its files. */
static void draft_request_conflicts(struct lines *rows, const struct shown_draft *draft, size_t width)
{
    AUTO_LINE struct line line = {0};
    size_t count = 0;
    for (; count < draft->changes.count && draft->changes.files[count].conflict; count++) {
        if (count >= MOST_NAMED)
            continue;
        line_add_string(&line, STYLE(TONE_PLAIN), count ? ", " : "");
        line_add(&line, STYLE(TONE_TITLE), view_of(draft->changes.files[count].path));
    }
    if (count > MOST_NAMED)
        line_format(&line, STYLE(TONE_PLAIN), " and %zu more", count - MOST_NAMED);
    if (count)
        line_add_string(&line, STYLE(TONE_PLAIN), " cannot land until that is resolved");
    draft_request_add(rows, TONE_DANGER, "Conflict", &line, width);
    draft_request_add_text(rows, "Paused", draft->paused, width);
}

static void draft_request_markers(struct lines *rows, const struct changeset *set, size_t width)
{
    AUTO_LINE struct line line = {0};
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++) {
        if (!selection_has_markers(&set->files[i]) || ++count > MOST_NAMED)
            continue;
        line_add_string(&line, STYLE(TONE_DANGER), count > 1 ? ", " : "Conflict markers would land in ");
        line_add(&line, STYLE(TONE_TITLE), view_of(set->files[i].path));
    }
    if (count > MOST_NAMED)
        line_format(&line, STYLE(TONE_DANGER), " and %zu more", count - MOST_NAMED);
    draft_request_add(rows, TONE_DANGER, "Warning", &line, width);
}

static void draft_request_units(struct line *out, const struct shown_draft *draft, bool picked)
{
    size_t count = 0;
    for (size_t i = 0; i < draft->unit_count; i++) {
        const cJSON *unit = draft->units[i].json;
        if (draft->units[i].picked != picked || ++count > MOST_NAMED)
            continue;
        line_add_string(out, STYLE(TONE_PLAIN), count > 1 ? ", " : "");
        line_add(out, STYLE(picked ? TONE_TITLE : TONE_PLAIN), view_of(json_text(unit, "path")));
        line_add_string(out, STYLE(picked ? TONE_TITLE : TONE_PLAIN), json_true(unit, "is_folder") ? "/" : "");
    }
    if (count > MOST_NAMED)
        line_format(out, STYLE(TONE_PLAIN), " and %zu more", count - MOST_NAMED);
}

/* So that a deletion is not lost in a list that need not be read. */
static void draft_request_kinds(struct line *out, const struct changeset *set)
{
    size_t deleted = 0;
    size_t guarded = 0;
    for (size_t i = 0; i < set->count; i++) {
        const struct changed_file *file = &set->files[i];
        if (selection_of_file(file) == CHOICE_NONE)
            continue;
        deleted += json_is(json_get(file->change, "after"), "kind", "absent") && !file->renamed;
        guarded += file->guarded;
    }
    if (deleted)
        line_format(out, STYLE(TONE_WARNING), "  %zu deleted", deleted);
    if (guarded)
        line_format(out, STYLE(TONE_DANGER), "  %zu guarded", guarded);
}

/* A partial landing brings no commits. */
static bool draft_request_lands_git(const struct request *request, const struct tally *tally)
{
    return json_string(json_get(request->json, "summary"), "git") && !tally->left_files && !tally->left_hunks;
}

static void draft_request_headline(struct line *out, const struct ui *ui, const struct request *request)
{
    const struct shown_draft *draft = &ui->scene.draft;
    struct tally tally = draft_review_tally(ui, request);
    int64_t summed = summary_ignored(json_get(request->json, "summary"));
    bool git = draft_request_lands_git(request, &tally);
    if (draft_review_is_void(ui, request)) {
        line_add_string(out, STYLE(TONE_PLAIN), "Nothing is selected");
        return;
    }
    line_add_string(out, STYLE(TONE_WARNING), "Proposes to land ");
    size_t start = out->cells;
    if (tally.files) {
        line_format(out, STYLE(TONE_TITLE), "%zu file%s  ", tally.files, wording_plural(tally.files));
        diff_render_counts(out, &(struct diff){.added = tally.added, .removed = tally.removed});
        draft_request_kinds(out, request->whole ? &draft->changes : &request->changes);
    }
    if (tally.picked || summed)
        line_add_string(out, STYLE(TONE_PLAIN), out->cells > start ? "  and " : "");
    if (tally.picked)
        draft_request_units(out, draft, true);
    else if (summed)
        line_format(out, STYLE(TONE_TITLE), "%zu ignored file%s", (size_t)summed, wording_plural((size_t)summed));
    if (git)
        line_format(out, STYLE(TONE_TITLE), "%sgit changes", out->cells > start ? "  and " : "");
    if (tally.in_git)
        line_format(out, STYLE(TONE_WARNING), ", with %zu change%s only in git", tally.in_git,
                    wording_plural(tally.in_git));
}

static bool draft_request_has_left_out(const struct request *request, const struct shown_draft *draft)
{
    for (size_t i = 0; i < request->changes.count; i++) {
        const cJSON *change = request->changes.files[i].change;
        const struct changed_file *file = changeset_find(&draft->changes, change);
        if (file && selection_of_file(file) != CHOICE_ALL && change_equal(change, file->change))
            return true;
    }
    return false;
}

static void draft_request_names(struct lines *rows, const struct changeset *set, size_t width)
{
    AUTO_LINE struct line first = {0};
    AUTO_LINE struct line rest = {0};
    line_add_string(&first, STYLE(TONE_PLAIN), "  ");
    line_add_string(&rest, STYLE(TONE_ACCENT), "┆ ");
    for (size_t i = 0; i < set->count; i++) {
        AUTO_LINE struct line line = {0};
        enum choice choice = selection_of_file(&set->files[i]);
        if (choice == CHOICE_NONE)
            continue;
        changed_file_name(&line, STYLE(TONE_PLAIN), &set->files[i]);
        line_add_string(&line, STYLE(TONE_WARNING), choice == CHOICE_PART ? "  partly left out" : "");
        wrap_line(rows, &line, &(struct wrap){width, WRAP_EXACT, &first, &rest});
    }
}

static void draft_request_remainder(struct lines *rows, const struct shown_draft *draft, const struct tally *tally,
                                    size_t width)
{
    AUTO_LINE struct line line = {0};
    AUTO_LINE struct line units = {0};
    draft_rows_left_out(&line, STYLE(TONE_WARNING), tally);
    if (line.cells)
        line_format(&line, STYLE(TONE_WARNING), " left out%s",
                    draft->changes.summary ? ", so the git changes stay too" : "");
    draft_request_units(&units, draft, false);
    if (units.cells) {
        line_add_string(&line, STYLE(TONE_PLAIN), line.cells ? "; " : "");
        line_extend(&line, &units);
        line_add_string(&line, STYLE(TONE_MUTED), " (ignored)");
    }
    draft_request_add(rows, TONE_MUTED, "Stays", &line, width);
}

size_t draft_request_render(struct lines *rows, const struct ui *ui, const struct request *request, bool names,
                            size_t width)
{
    const struct shown_draft *draft = &ui->scene.draft;
    struct tally tally = draft_review_tally(ui, request);
    AUTO_LINE struct line headline = {0};
    bool own = draft->id && json_is(request->json, "draft", draft->id);
    if (own)
        draft_request_conflicts(rows, draft, width);
    else if (!json_get(ui->hello, "watch"))
        draft_request_add_text(rows, "Draft", json_text(request->json, "draft"), width);
    draft_request_headline(&headline, ui, request);
    wrap_line(rows, &headline, &(struct wrap){.width = width});
    if (names)
        draft_request_names(rows, request->whole ? &draft->changes : &request->changes, width);
    if (!request->whole || draft_request_lands_git(request, &tally))
        summary_render(rows, json_get(request->json, "summary"), width);
    draft_request_markers(rows, request->whole ? &draft->changes : &request->changes, width);
    draft_request_add_text(rows, "Warning", json_text(request->json, "warning"), width);
    if (own && draft_request_has_left_out(request, draft))
        draft_request_add_text(rows, "Warning", "This includes what you left out.", width);
    size_t required = rows->count;
    if (request->whole)
        draft_request_remainder(rows, draft, &tally, width);
    else
        draft_request_add_text(rows, "Grant", json_text(request->json, "grant"), width);
    struct tally selected = selection_tally(&draft->changes, draft);
    if (own && request->resting && !ui->scene.watched && tally.files < selected.files)
        draft_request_add_text(rows, "Stays", "Some selected files cannot land now. /land says why.", width);
    return required;
}

void draft_request_render_idle(struct lines *rows, const struct ui *ui, size_t width)
{
    const struct shown_draft *draft = &ui->scene.draft;
    struct tally tally = selection_tally(&draft->changes, draft);
    AUTO_LINE struct line line = {0};
    draft_request_conflicts(rows, draft, width);
    if (tally.files)
        line_format(&line, STYLE(TONE_TITLE), "%zu file%s%s", tally.files, wording_plural(tally.files),
                    tally.picked ? ", " : "");
    draft_request_units(&line, draft, true);
    draft_request_add(rows, TONE_MUTED, "Selected", &line, width);
    draft_request_remainder(rows, draft, &tally, width);
}

void draft_request_unseen(struct line *out, const struct ui *ui, const struct request *request)
{
    struct tally tally = draft_review_tally(ui, request);
    if (tally.names_unseen)
        line_format(out, STYLE(TONE_WARNING), " %zu name%s unseen ", tally.names_unseen,
                    wording_plural(tally.names_unseen));
    if (tally.guarded_unseen)
        line_format(out, STYLE(TONE_DANGER), " %zu guarded line%s unseen ", tally.guarded_unseen,
                    wording_plural(tally.guarded_unseen));
    if (tally.lines_unseen && !out->cells)
        line_format(out, STYLE(TONE_WARNING), " %zu diff line%s unseen ", tally.lines_unseen,
                    wording_plural(tally.lines_unseen));
}
