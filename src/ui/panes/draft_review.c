#include "ui/panes/draft_review.h"

#include "ui/panes/ui.h"
#include "ui/view/agreement.h"

struct tally draft_review_tally(const struct ui *ui, const struct request *request)
{
    const struct shown_draft *draft = &ui->scene.draft;
    return request->whole ? selection_tally(&draft->changes, draft) : selection_tally(&request->changes, NULL);
}

bool draft_review_is_void(const struct ui *ui, const struct request *request)
{
    struct tally tally = draft_review_tally(ui, request);
    return selection_is_void(&tally);
}

char *draft_review_objection(struct ui *ui, const struct request *request, bool waiving)
{
    const struct shown_draft *draft = &ui->scene.draft;
    struct tally tally = draft_review_tally(ui, request);
    if (request->whole && (draft->incomplete || json_integer(request->json, "serial", -1) != draft->serial))
        return string_copy("Not counted: the draft has just changed. Look again.");
    if (draft_review_is_void(ui, request))
        return string_copy("Nothing is selected. /diff shows what is left out, and x puts it back.");
    if (!tally.guarded_unseen && (waiving || !tally.names_unseen))
        return NULL;
    diff_view_show_required(ui);
    if (tally.guarded_unseen)
        return string_format("Not counted: %zu guarded line%s unseen. Read on in Diff (PgDn).", tally.guarded_unseen,
                             tally.guarded_unseen == 1 ? " was" : "s were");
    return string_format("Not counted: %zu file name%s unseen. Read on (PgDn), or type y all.", tally.names_unseen,
                         tally.names_unseen == 1 ? " was" : "s were");
}

void draft_review_land_selection(struct ui *ui, const struct request *request, bool unseen)
{
    const struct shown_draft *draft = &ui->scene.draft;
    selection_write(ui_send(ui, "land"), draft);
    string_replace(&ui->consent.warning, json_text(request->json, "warning"));
    string_replace(&ui->consent.git, json_text(json_get(request->json, "summary"), "git"));
    ui->consent = (struct consent){true, unseen, draft->choices, draft->serial, ui->consent.warning, ui->consent.git};
}

bool draft_review_spend_consent(struct ui *ui, const struct request *request)
{
    const struct shown_draft *draft = &ui->scene.draft;
    struct consent *consent = &ui->consent;
    struct tally tally = selection_tally(&draft->changes, draft);
    const char *warning = json_text(request->json, "warning");
    const char *git = json_text(json_get(request->json, "summary"), "git");
    bool standing = consent->given && consent->choices == draft->choices && consent->serial == draft->serial;
    consent->given = false;
    return standing && request->resting && !tally.guarded_unseen && (consent->unseen || !tally.names_unseen) &&
           (!*warning || string_equal(warning, consent->warning)) && (!*git || string_equal(git, consent->git)) &&
           agreement_with_selection(request->json, draft, &ui->scene.contents);
}

void draft_review_take_back(struct ui *ui, struct view reason)
{
    json_set_bool(ui_send(ui, "undo"), "unlanded", true);
    if (reason.len)
        ui_prompt(ui, reason);
}
