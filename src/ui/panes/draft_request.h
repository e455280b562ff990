/* The draft in the Approvals pane: its request in words, and what it holds while no request waits. */
#pragma once

#include "ui/panes/ui.h"

/* Appends the rows of a draft's request, and returns how many of them must be seen. With `names`, each selected file
 * has one. */
size_t draft_request_render(struct lines *rows, const struct ui *ui, const struct request *request, bool names,
                            size_t width);
/* Appends its conflicts, what is selected and what stays. */
void draft_request_render_idle(struct lines *rows, const struct ui *ui, size_t width);
/* Appends what the person has yet to see, for the frame's edge. */
void draft_request_unseen(struct line *out, const struct ui *ui, const struct request *request);
