#include "ui/panes/review.h"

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

void review_follow(struct ui *ui)
{
    if (review_request(ui) || (!ui->review.request && !ui->scene.request_count))
        return;
    bring_to_front(ui, ui->scene.request_count ? ui->scene.requests[0].id : 0);
    composer_clear(&ui->answer.composer);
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
static const char *review_parse(struct view *note, struct view text)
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

bool review_is_read_only(const struct ui *ui)
{
    return ui->detached || json_is(ui->hello, "watch", "read");
}

static const char *review_objection(const struct ui *ui, const cJSON *request, const struct field *field,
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
    if (granting && !json_string(request, "grant"))
        return "This request offers no grant. Answer y or n.";
    if (!review->action_seen || (granting && !review->grant_seen))
        return "Not counted: scroll through the whole request first (PgDn).";
    return NULL;
}

static void send_answer(struct ui *ui, const struct request *request, const char *answer, struct view note)
{
    cJSON *op = ui_send(ui, "answer");
    json_set_integer(op, "request", request->id);
    json_set_string(op, "hash", json_text(request->json, "hash"));
    json_set_string(op, "answer", answer);
    if (note.len)
        json_set_view(op, "note", note);
    ui->review.answered = true;
}

bool review_answer(struct ui *ui, struct field *field)
{
    const struct request *request = review_request(ui);
    struct view note;
    const char *answer = review_parse(&note, view_trim(buf_view(&field->composer.text)));
    if (!request || !answer)
        return false;
    string_replace(&ui->hint, review_objection(ui, request->json, field, answer));
    if (ui->hint) {
        field->spent = !note.len;
        return true;
    }
    send_answer(ui, request, answer, note);
    composer_clear(&field->composer);
    return true;
}

static const char *const button_answers[] = {
    [BUTTON_ONCE] = "once", [BUTTON_GRANT] = "grant", [BUTTON_REJECT] = "reject", [BUTTON_NOTE] = "reject"};

/* Buttons that have just moved may have come under a click that was aimed at something else. */
static bool click_counts(struct ui *ui, size_t button, int64_t pressed_ms)
{
    const struct request *request = review_request(ui);
    if (!request)
        return false;
    const char *why =
        review_objection(ui, request->json, &(struct field){.begun_ms = pressed_ms}, button_answers[button]);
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
    string_replace(&ui->hint, "Type a note for the model, then Enter to reject.");
}

void review_button_up(struct ui *ui, size_t button)
{
    int64_t pressed_ms = ui->review.pressed_ms;
    ui->review.pressed_ms = 0;
    if (!pressed_ms || !click_counts(ui, button, pressed_ms))
        return;
    struct view note;
    review_parse(&note, view_trim(buf_view(&ui->answer.composer.text)));
    if (button == BUTTON_NOTE && !note.len)
        begin_note(ui);
    else
        send_answer(ui, review_request(ui), button_answers[button], button >= BUTTON_REJECT ? note : VIEW(""));
}
