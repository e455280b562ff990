#include "ui/panes/review.h"

struct request *review_request(const struct ui *ui)
{
    return scene_request(&ui->scene, ui->review.request);
}

static void bring_to_front(struct ui *ui, int64_t request)
{
    lines_free(&ui->review.rows);
    ui->review = (struct review){.request = request};
    ui->pane_chosen = false;
    string_replace(&ui->hint, NULL);
}

void review_follow(struct ui *ui)
{
    if (review_request(ui) || (!ui->review.request && !ui->scene.request_count))
        return;
    bring_to_front(ui, ui->scene.request_count ? ui->scene.requests[0].id : 0);
    draft_clear(&ui->answer.draft);
    if (!ui->scene.request_count && ui->focus == PANE_APPROVALS)
        ui->focus = PANE_CONVERSATION;
}

void review_next(struct ui *ui)
{
    const struct request *request = review_request(ui);
    if (!request || ui->scene.request_count < 2)
        return;
    size_t next = ((size_t)(request - ui->scene.requests) + 1) % ui->scene.request_count;
    bring_to_front(ui, ui->scene.requests[next].id);
}

/* The answer's name in the protocol, or NULL. Only a rejection carries a note, so "a small thing" is a prompt. */
static const char *parse(struct view *note, struct view text)
{
    *note = VIEW("");
    if (view_is_caseless(text, "y") || view_is_caseless(text, "yes"))
        return "once";
    if (view_is_caseless(text, "a"))
        return "grant";
    if (view_is_caseless(text, "n") || view_is_caseless(text, "no"))
        return "reject";
    if (!view_is_caseless(view_slice(text, 0, 2), "n "))
        return NULL;
    *note = view_trim(view_from(text, 2));
    return "reject";
}

static const char *objection(const struct review *review, const cJSON *request, const struct field *field,
                             const char *answer)
{
    if (!review->visible)
        return "Not counted: the request is not on screen.";
    if (review->answered)
        return "That request has its answer already.";
    if (field->pasted)
        return "Not counted: an answer must be typed, not pasted.";
    if (field->begun_ms < review->shown_ms + REVIEW_DELAY_MS)
        return "Not counted: begun before the request could be read. Type it again.";
    if (string_equal(answer, "reject"))
        return NULL;
    bool granting = string_equal(answer, "grant");
    if (granting && !json_string(request, "grant"))
        return "This request offers no grant. Answer y or n.";
    if (!review->action_seen || (granting && !review->grant_seen))
        return "Not counted: scroll through the whole request first (PgDn).";
    return NULL;
}

bool review_answer(struct ui *ui, struct field *field)
{
    const struct request *request = review_request(ui);
    struct view note;
    const char *answer = parse(&note, view_trim(buf_view(&field->draft.text)));
    if (!request || !answer)
        return false;
    string_replace(&ui->hint, objection(&ui->review, request->json, field, answer));
    if (ui->detached || json_is(ui->hello, "watch", "read"))
        string_replace(&ui->hint, "Not counted: this screen is read-only.");
    if (ui->hint) {
        field->spent = !note.len;
        return true;
    }
    cJSON *op = ui_send(ui, "answer");
    json_set_integer(op, "request", request->id);
    json_set_string(op, "hash", json_text(request->json, "hash"));
    json_set_string(op, "answer", answer);
    if (note.len)
        json_set_view(op, "note", note);
    ui->review.answered = true;
    draft_clear(&field->draft);
    return true;
}
