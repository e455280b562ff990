#include "ui/panes/plain_draft.h"

#include "ui/panes/draft_keys.h"
#include "ui/panes/draft_request.h"
#include "ui/panes/review.h"
#include "ui/view/draft_rows.h"

void plain_draft_print(struct paper *paper, struct ui *ui, bool news)
{
    AUTO_LINES struct lines rows = {0};
    AUTO_LINE struct line amount = {0};
    draft_rows_amount(&amount, STYLE(TONE_PLAIN), &ui->scene.draft, true);
    paper_say(paper, "The draft holds %s:", buf_string(&amount.text));
    sheet_render_draft(&rows, &ui->scene.draft, paper->width - PAPER_INDENT, news);
    paper_indented_rows(paper, &rows);
    ui->scene.draft.renumbered = false;
    if (!json_get(ui->hello, "watch"))
        paper_say(paper,
                  "x N leaves out or selects number N, x N.H its hunk H, and e N edits it. /diff prints it all.");
}

static void plain_draft_confirm(struct paper *paper, const struct ui *ui, const struct piece *piece)
{
    const struct shown_draft *draft = &ui->scene.draft;
    const struct changed_file *file = piece->kind == PIECE_UNIT ? NULL : &draft->changes.files[piece->file];
    if (!file) {
        const struct unit *unit = &draft->units[piece->file];
        paper_say(paper, "%s: %s", unit->picked ? "Picked" : "Left out", json_text(unit->json, "path"));
    } else if (piece->hunk) {
        size_t hunk = (size_t)(piece->hunk - file->diff.hunks);
        paper_say(paper, "%s: hunk %zu of %s", selection_has_hunk(file, hunk) ? "Put back" : "Left out", hunk + 1,
                  file->path);
    } else {
        paper_say(paper, "%s: %s", selection_of_file(file) == CHOICE_NONE ? "Left out" : "Put back", file->path);
    }
    const struct request *request = review_request(ui);
    AUTO_LINES struct lines rows = {0};
    if (request && request->whole)
        draft_request_render(&rows, ui, request, false, paper->width);
    else
        draft_request_render_idle(&rows, ui, paper->width);
    paper_rows(paper, &rows);
}

/* False if the draft has no such thing. */
static bool plain_draft_find(struct piece *piece, const struct shown_draft *draft, uint64_t number, uint64_t hunk)
{
    size_t files = draft->changes.count;
    if (!number || number > files + draft->unit_count)
        return false;
    if (number > files) {
        *piece = (struct piece){.kind = PIECE_UNIT, .file = (size_t)number - 1 - files};
        return !hunk;
    }
    const struct diff *diff = &draft->changes.files[number - 1].diff;
    *piece = (struct piece){.kind = hunk ? PIECE_HUNK : PIECE_ENTRY, .file = (size_t)number - 1};
    if (hunk && hunk <= diff->hunk_count)
        piece->hunk = &diff->hunks[hunk - 1];
    return hunk <= diff->hunk_count;
}

bool plain_draft_command(struct paper *paper, struct ui *ui, struct view line)
{
    const struct shown_draft *draft = &ui->scene.draft;
    bool editing = view_starts(line, "e ");
    struct view operand = view_trim(view_from(line, 2));
    size_t dot = view_find_byte(operand, '.');
    uint64_t number;
    uint64_t hunk = 0;
    if (shown_draft_is_empty(draft) || !(editing || view_starts(line, "x ") || view_starts(line, "X ")) ||
        !view_to_number(view_slice(operand, 0, dot), &number) ||
        (dot != NOT_FOUND && !view_to_number(view_from(operand, dot + 1), &hunk)))
        return false;
    struct piece piece;
    size_t choices = draft->choices;
    if (draft->renumbered) {
        plain_draft_print(paper, ui, true);
        paper_say(paper, "Not done: the draft had changed since its numbers were printed. Type it again.");
    } else if (!plain_draft_find(&piece, draft, number, view_starts(line, "x ") ? hunk : 0)) {
        paper_say(paper, "The draft has no %.*s. /diff prints its numbers.", VIEW_ARGS(operand));
    } else if (editing) {
        draft_keys_edit(ui, &piece);
    } else {
        draft_keys_toggle(ui, &piece, false);
        if (draft->choices != choices)
            plain_draft_confirm(paper, ui, &piece);
    }
    return true;
}
