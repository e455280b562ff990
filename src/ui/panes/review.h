/* When an answer counts. Every `answer` op is made here, and only for the request in front. */
#pragma once

#include "ui/panes/ui.h"

/* How long a request is on screen before an answer may begin. */
enum { REVIEW_DELAY_MS = 400 };

/* The request in front, or NULL. */
struct request *review_request(const struct ui *ui);
/* The request in front if it is the whole draft's, which the person may leave waiting. Otherwise NULL. */
struct request *review_draft_request(const struct ui *ui);
/* After an event: brings the oldest request to the front if the one there has gone, and answers a request for a part of
 * the draft that the person has just approved. */
void review_follow(struct ui *ui, const cJSON *event);
/* Brings the next waiting request to the front. */
void review_next(struct ui *ui);
/* Whether this screen can only watch. */
bool review_is_read_only(const struct ui *ui);
/* False if a request is not waiting or the text is no answer. Otherwise sends it, or leaves a hint that says why not.
 */
bool review_answer(struct ui *ui, struct field *field);

enum review_button { BUTTON_ONCE, BUTTON_GRANT, BUTTON_REJECT, BUTTON_NOTE, BUTTON_ALL };

/* The two halves of a click on a button. It counts only if a typed answer would have at both. */
void review_button_down(struct ui *ui, size_t button);
void review_button_up(struct ui *ui, size_t button);
