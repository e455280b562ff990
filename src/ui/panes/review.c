#include "ui/panes/review.h"

struct answer {
    const char *name; /* in the protocol; NULL if the text is no answer */
    struct view note;
    bool waiving; /* the names of a draft's files */
};

struct request *review_draft_request(const struct ui *ui)
{
    struct request *request = review_request(ui);
    return request && request->whole ? request : NULL;
}

struct request *review_request(const struct ui *ui)
{
    return scene_request(&ui->scene, ui->review.request);
}

static void bring_to_front(struct ui *ui, int64_t request)
{
    lines_free(&ui->review.rows);
    sheet_free(&ui->review.diff);
    ui->review = (struct review){.request = request};
    ui->pane_chosen = false;
    string_replace(&ui->hint, NULL);
}

static void review_send(struct ui *ui, const struct request *request, const struct answer *answer)
{
    cJSON *op = ui_send(ui, "answer");
    json_set_integer(op, "request", request->id);
    json_set_string(op, "hash", json_text(request->json, "hash"));
    json_set_string(op, "answer", answer->name);
    if (answer->note.len)
        json_set_view(op, "note", answer->note);
    if (answer->waiving)
        json_set_bool(op, "unseen", true);
    ui->review.answered = true;
}

/* The request for a selection is answered here only if it holds nothing that the person has not seen and selected. */
static void review_follow_consent(struct ui *ui, const cJSON *event)
{
    struct request *request = scene_request(&ui->scene, json_integer(event, "request", -1));
    if (json_is(event, "type", "error") || json_is(event, "type", "turn_start"))
        ui->consent.given = ui->review.answered = false;
    if (!json_is(event, "type", "approval_request") || !request || !json_string(event, "draft"))
        return;
    bring_to_front(ui, request->id);
    if (!draft_review_spend_consent(ui, request)) {
        string_replace(&ui->hint, "Not landed yet: this is not just what you saw. Look again.");
        return;
    }
    /* For the moment that it lasts, the screen stays as the person left it. */
    request->whole = true;
    changeset_free(&request->changes);
    review_send(ui, request, &(struct answer){.name = "once", .waiving = ui->consent.unseen});
}

/* A request that holds up work comes before the draft's, which can wait. */
static const struct request *review_most_urgent(const struct scene *scene)
{
    for (size_t i = 0; i < scene->request_count; i++)
        if (!scene->requests[i].resting)
            return &scene->requests[i];
    return scene->request_count ? scene->requests : NULL;
}

void review_follow(struct ui *ui, const cJSON *event)
{
    if (ui->consent.given)
        review_follow_consent(ui, event);
    const struct request *front = review_request(ui);
    const struct request *urgent = review_most_urgent(&ui->scene);
    bool overtaken = front && front->resting && !urgent->resting && json_is(event, "type", "approval_request");
    if ((front && !overtaken) || (!ui->review.request && !urgent))
        return;
    bring_to_front(ui, urgent ? urgent->id : 0);
    composer_clear(&ui->answer.composer);
    if (!urgent && ui->focus == PANE_APPROVALS)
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

/* Only a rejection carries a note, so "a small thing" is a prompt. The draft's request waits below the model's last
 * words, which often end in a question, so there "yes" and "no" are prompts too. */
static struct answer review_parse(const struct request *request, struct view text)
{
    if (view_is_caseless(text, "y") || (view_is_caseless(text, "yes") && !request->whole))
        return (struct answer){.name = "once"};
    if (view_is_caseless(text, "y all") && json_string(request->json, "draft"))
        return (struct answer){.name = "once", .waiving = true};
    if (view_is_caseless(text, "a"))
        return (struct answer){.name = "grant"};
    if (view_is_caseless(text, "n") || (view_is_caseless(text, "no") && !request->whole))
        return (struct answer){.name = "reject"};
    if (view_is_caseless(view_slice(text, 0, 2), "n "))
        return (struct answer){.name = "reject", .note = view_trim(view_from(text, 2))};
    return (struct answer){0};
}

bool review_is_read_only(const struct ui *ui)
{
    return ui->detached || json_is(ui->hello, "watch", "read");
}

static const char *review_objection(const struct ui *ui, const struct request *request, const struct field *field,
                                    const char *answer)
{
    const struct review *review = &ui->review;
    if (review_is_read_only(ui))
        return "Not counted: this screen is read-only.";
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
    if (granting && (request->whole || !json_string(request->json, "grant")))
        return "This request offers no grant. Answer y or n.";
    if (!review->action_seen || (granting && !review->grant_seen))
        return "Not counted: scroll through the whole request first (PgDn).";
    return NULL;
}

/* False, with a hint, if something of a draft has yet to be seen. */
static bool review_has_seen_draft(struct ui *ui, const struct request *request, const struct answer *answer)
{
    if (!json_string(request->json, "draft") || string_equal(answer->name, "reject"))
        return true;
    AUTO_FREE char *why = draft_review_objection(ui, request, answer->waiving);
    string_replace(&ui->hint, why);
    return !why;
}

static void review_give(struct ui *ui, const struct request *request, struct answer answer)
{
    struct tally tally = draft_review_tally(ui, request);
    bool rejecting = string_equal(answer.name, "reject");
    answer.waiving &= tally.names_unseen > 0;
    if (request->whole && !rejecting && selection_is_changed(&tally)) {
        draft_review_land_selection(ui, request, answer.waiving);
        ui->review.answered = true;
    } else {
        review_send(ui, request, &answer);
    }
    if (request->whole && rejecting)
        draft_review_take_back(ui, answer.note);
    if (request->resting) {
        ui->focus = PANE_CONVERSATION;
        ui->held = false;
    }
}

/* The gate withdraws the draft's request for a moment whenever the draft changes. An answer must not become a prompt.
 */
static bool review_catch_stray_answer(struct ui *ui, struct field *field, struct view text)
{
    struct tally tally = selection_tally(&ui->scene.draft.changes, &ui->scene.draft);
    bool yes = view_is_caseless(text, "y") || view_is_caseless(text, "y all");
    bool offered = tally.picked || ((tally.files || tally.left_files) && json_is(ui->scene.run, "mode", "draft"));
    if (!offered || ui->question || !(yes || view_is_caseless(text, "n")))
        return false;
    string_replace(&ui->hint, selection_is_void(&tally)
                                  ? "Not counted: nothing is selected. In /diff, x puts work back."
                                  : "Not counted: no request is waiting. /land proposes the draft.");
    composer_clear(&field->composer);
    return true;
}

bool review_answer(struct ui *ui, struct field *field)
{
    const struct request *request = review_request(ui);
    struct view text = view_trim(buf_view(&field->composer.text));
    if (!request)
        return review_catch_stray_answer(ui, field, text);
    struct answer answer = review_parse(request, text);
    if (!answer.name)
        return false;
    string_replace(&ui->hint, review_objection(ui, request, field, answer.name));
    if (ui->hint) {
        field->spent = !answer.note.len;
        return true;
    }
    if (review_has_seen_draft(ui, request, &answer))
        review_give(ui, request, answer);
    composer_clear(&field->composer);
    return true;
}

static const char *const button_answers[] = {[BUTTON_ONCE] = "once",
                                             [BUTTON_GRANT] = "grant",
                                             [BUTTON_REJECT] = "reject",
                                             [BUTTON_NOTE] = "reject",
                                             [BUTTON_ALL] = "once"};

/* Buttons that have just moved may have come under a click that was aimed at something else. */
static bool click_counts(struct ui *ui, size_t button, int64_t pressed_ms)
{
    const struct request *request = review_request(ui);
    if (!request)
        return false;
    const char *why = review_objection(ui, request, &(struct field){.begun_ms = pressed_ms}, button_answers[button]);
    if (pressed_ms < ui->review.buttons_ms + REVIEW_DELAY_MS || pressed_ms < ui->review.shown_ms + REVIEW_DELAY_MS)
        why = "Not counted: the buttons had only just appeared there. Click again.";
    string_replace(&ui->hint, why);
    return !why;
}

void review_button_down(struct ui *ui, size_t button)
{
    ui->review.pressed_ms = click_counts(ui, button, ui->now_ms) ? ui->now_ms : 0;
}

static void begin_note(struct ui *ui)
{
    mouse_focus(ui, PANE_APPROVALS);
    composer_clear(&ui->answer.composer);
    for (const char *at = "n "; *at; at++)
        field_press(&ui->answer, &(struct press){.code = (uint32_t)*at}, false, ui->now_ms);
    string_replace(&ui->hint, review_draft_request(ui) ? "Tell the model why, then Enter to take the turn back."
                                                       : "Type a note for the model, then Enter to reject.");
}

void review_button_up(struct ui *ui, size_t button)
{
    int64_t pressed_ms = ui->review.pressed_ms;
    ui->review.pressed_ms = 0;
    if (!pressed_ms || !click_counts(ui, button, pressed_ms))
        return;
    const struct request *request = review_request(ui);
    struct answer answer = {.name = button_answers[button], .waiving = button == BUTTON_ALL};
    if (button == BUTTON_REJECT || button == BUTTON_NOTE)
        answer.note = review_parse(request, view_trim(buf_view(&ui->answer.composer.text))).note;
    if (button == BUTTON_NOTE && !answer.note.len)
        begin_note(ui);
    else if (review_has_seen_draft(ui, request, &answer))
        review_give(ui, request, answer);
}
