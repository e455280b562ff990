/* The jobs behind the git tools, which the git program answers. docs/protocol.md gives each one's fields and answer. */
#pragma once

#include "sandbox/reader/git/linux/checkout.h"
#include "sandbox/reader/git/question.h"

/* False if git fails. A note that comes in place of an answer is no failure. */
typedef bool tool_job(struct finding *finding, struct checkout *checkout, struct view fields);

tool_job owner_find, status_find, blobs_find, changes_find, patch_find, log_find;

/* Notes the filtered files and the submodules that a comparison with the work tree cannot show. The submodules have
 * been listed. */
MUST_USE bool status_note_unshown(struct finding *finding, const struct checkout *checkout);

/* Enters a confinement and appends the job's answer. `folders` are the git directory and then the roots, the work tree
 * first. The first field holds the paths that may not be read, as fields. The second is the folder of a nested
 * repository to answer from, or empty. */
MUST_USE bool tool_job_serve(struct buf *answer, tool_job *job, char *const *folders, struct view fields,
                             struct error *err);
