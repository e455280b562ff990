/* Editing a file of the draft in the person's editor: the gate gives its text, opens the editor, and writes the result.
 */
#pragma once

#include "ui/view/changeset.h"

struct ui;

enum editing_step { EDITING_NONE, EDITING_FETCHING, EDITING_OPEN, EDITING_WRITING };

/* A zeroed one is valid. */
struct editing {
    enum editing_step step;
    char *path;
    char *digest;
    struct buf text; /* as it was fetched */
    char *copy;      /* where the editor saved it, for the case that the draft does not take it */
};

void draft_edit_free(struct editing *editing);
/* Leaves a hint if the file cannot be edited. */
void draft_edit_begin(struct ui *ui, const struct changed_file *file);
/* Takes each message. True if it was for the edit alone. */
bool draft_edit_receive(struct ui *ui, const cJSON *json, struct view body);
