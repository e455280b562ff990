/* What the person has chosen to land of a draft, and how much of it they have yet to see. Source is selected unless it
 * is left out or in conflict, and ignored output only if it is picked. */
#pragma once

#include "ui/view/shown_draft.h"

enum choice { CHOICE_NONE, CHOICE_PART, CHOICE_ALL };

struct tally {
    size_t files;          /* of which something is selected */
    size_t added, removed; /* their selected lines */
    size_t left_files;
    size_t left_hunks; /* in the files of which a part is selected */
    size_t in_git;     /* selected changes that are only in commits or the index */
    size_t conflicts;
    size_t picked;
    size_t names_unseen;
    size_t guarded_unseen; /* lines */
    size_t lines_unseen;
};

enum choice selection_of_file(const struct changed_file *file);
bool selection_has_hunk(const struct changed_file *file, size_t hunk);
/* Whether what is selected of it adds conflict markers. */
bool selection_has_markers(const struct changed_file *file);
/* `draft` is NULL if the set is a request's own. */
struct tally selection_tally(const struct changeset *set, const struct shown_draft *draft);
/* Whether it is anything other than all the source and none of the ignored output. */
bool selection_is_changed(const struct tally *tally);
/* Whether source is left out, and nothing is selected. */
bool selection_is_void(const struct tally *tally);

/* The two halves of a rename go together. A file that cannot be split goes with any of its hunks. */
void selection_toggle_file(struct shown_draft *draft, size_t file);
void selection_toggle_hunk(struct shown_draft *draft, size_t file, size_t hunk);
void selection_toggle_unit(struct shown_draft *draft, size_t unit);
/* A partial landing brings no commits, so what is only in git is selected just if all the source is. */
void selection_settle_git(struct shown_draft *draft);

/* Sets the members of a `land` op. */
void selection_write(cJSON *op, const struct shown_draft *draft);
