/* A draft's own git directories. Commands see them through a layer, and what they do there is kept apart from the
 * draft's files. It lands as git changes, judged by the paths in its commits. docs/git.md describes it. A step that
 * leaves git alone starts no process here. */
#pragma once

#include "core/proto/change.h"

struct committed_search;
struct entry;
struct layout;
struct plan;
struct repository_view;
struct repository_work;
struct revision;
struct task;
struct tree;

/* Removes the lock files that a landing left in the workspace's git directories when its process died. */
void repository_recover(const struct tree *tree);

/* What a sandbox sees. */

/* Catches up with the real directories, and gives the layers that show the draft's as they are now. `*view` is NULL if
 * there is no repository. `listed` is the scan of the work tree, in which nested repositories are found; it may be
 * NULL. The layers are made in `scratch`, and are reused while nothing changes. */
MUST_USE bool repository_show(struct repository_view **view, struct tree *tree, const struct entry *listed,
                              const char *scratch, struct error *err);
/* The same for a reader, which needs no layer unless the draft has changed git. The layers lie in the draft. */
MUST_USE bool repository_show_changed(struct repository_view **view, struct tree *tree, struct error *err);
/* Each of these takes NULL. */
void repository_release(struct repository_view *view);
/* Adds the steps for an overlay on each root. They come before the step for the draft's own layer. */
void repository_plan(const struct repository_view *view, struct plan *plan);
/* The folder to put topmost among the lower layers of an overlay on that root, or NULL. */
const char *repository_layer(const struct repository_view *view, size_t root);
/* Copies the view into a job's `layers`, of which there is one or NULL for each root. The copy holds on to the objects
 * that the job may build on, since the draft and the person can let go of them while it runs. */
MUST_USE bool repository_preserve(const struct repository_view *view, char *const *layers, struct error *err);
/* That copy, as a view that serves only a harvest. Release it even after a failure. */
MUST_USE bool repository_restore(struct repository_view **restored, const struct layout *layout, char *const *layers,
                                 struct error *err);

/* What the draft holds. */

struct repository_facts {
    bool any;       /* it has git state at all, if only such as never lands */
    bool holds;     /* some of that is to land */
    bool under_way; /* it is in the middle of a merge, a rebase or the like */
};

/* Brings the person's git work into the draft's, unless the draft is paused. Commands and landings do so by themselves.
 */
MUST_USE bool repository_catch_up(struct tree *tree, struct error *err);
/* As of the last catch-up. */
struct repository_facts repository_facts_of(const struct tree *tree);
/* ERROR_CHECK if the draft's git changes wait for a merge, a rebase or the like, on either side. */
MUST_USE bool repository_check_not_waiting(const struct tree *tree, struct error *err);
/* Under the draft's lock: appends the name of each file that its commits or its index change. */
void repository_list_changed(struct strings *names, struct tree *tree);
/* Unless there are no names, appends `start`, the first few, and how many more there are. */
void repository_name_some(struct buf *text, const char *start, const struct strings *names);
/* Warns the person and the model with that sentence. */
void repository_tell_some(struct task *task, const char *start, const struct strings *names);
/* Tells the person what catching up has had to say, which is then forgotten. */
void repository_tell_notes(struct task *task, const struct tree *tree);
/* Appends the names that the draft's indexes track and the real ones do not. */
void repository_list_added(struct strings *names, const struct tree *tree);
/* A number that changes whenever those may have. */
uint64_t repository_identity(const struct tree *tree);
/* Adds `git` to a description of the draft, if it holds anything to land. */
void repository_describe(cJSON *json, const struct tree *tree);
/* Adds `draft_only`, the hooks and settings that never land, if there are any. */
void repository_describe_stays(cJSON *json, const struct tree *tree);
/* Under the draft's lock, before its git state is thrown away: see missing.h. */
void repository_prepare_drop(struct tree *tree);
/* Has `revision` throw the draft's git state away, and says whether there is any. */
bool repository_drop(struct revision *revision, const struct tree *tree);
/* Has `revision` put the draft's git state back to what it was before the revision with these `facts`. */
void repository_take_back(struct revision *revision, const struct tree *tree, const cJSON *facts);
/* Once git changes have landed: records that the draft's earlier steps have no git work left to take back. */
void repository_note_landed(struct tree *tree);

/* The git part of a proposal. Each function takes a NULL `work`, which is none. */

/* For a command that has ended. `layers` has the path of each root's layer, or NULL. */
struct repository_work *repository_begin_step(struct tree *tree, struct repository_view *view, char *const *layers);
/* Whether the folder at this place of the upper layer is a git directory of the step's, and so no part of its files.
 * `is_new` says that nothing was there before, and that it is not in ignored output. */
bool repository_claims(struct repository_work *work, size_t root, const char *relative, bool is_new);
/* For a job, before repository_harvest: looks at the files that others have committed since it began, if it has written
 * to git. */
void repository_search_missed(struct repository_work *work, const struct committed_search *search);
/* Reads what the command did to git, once its files have been harvested. Frees `*work` and leaves NULL if that is
 * nothing. The model and the person are told through `task` what will not land. */
MUST_USE bool repository_harvest(struct repository_work **work, struct task *task, struct error *err);
/* Then: looks at the files that differ between its HEAD before and after. */
void repository_search_committed(struct repository_work *work, const struct committed_search *search);
/* For a landing of the draft, under its lock. `*work` is NULL if no git change can land, and `remarks` says why. With
 * `partial` none does. */
MUST_USE bool repository_begin_landing(struct repository_work **work, struct tree *tree, bool partial,
                                       struct strings *remarks, struct error *err);
void repository_end(struct repository_work *work);

/* Whether a step has to stay in the draft because of what it did to git, in a mode that would land it. */
bool repository_must_wait(const struct repository_work *work, bool may_be_under_way);
/* As repository_list_added, with the step. */
void repository_list_added_by(struct strings *names, const struct repository_work *work);
/* Decides whether the git changes land with `files`, or go into the draft if that is NULL. */
MUST_USE bool repository_propose(struct repository_work *work, const struct changes *files, struct error *err);
bool repository_lands(const struct repository_work *work);
/* From now on it goes into the draft. Takes NULL. */
void repository_keep_back(struct repository_work *work);
/* Tells the gate of the effects, and returns how many there are. */
size_t repository_report(struct repository_work *work, struct task *task);
/* Whether one of those is on a path that policy forbids. */
bool repository_has_forbidden(const struct repository_work *work);
/* Adds `git` to the proposal's summary. */
void repository_summarise(cJSON *summary, const struct repository_work *work);
/* Appends words for the model, if the changes land when `landed` is set, or go into the draft when it is not. */
void repository_phrase(struct buf *words, const struct repository_work *work, bool landed);

/* Under the draft's lock. Takes git's locks, and lends the changes to git's files until repository_end. ERROR_STALE if
 * they cannot land now; a step then goes into the draft if it is folded. */
const struct changes *repository_prepare(struct repository_work *work, struct error *err);
/* Releases git's locks. `remarks` gets sentences about what landed otherwise than it was shown. */
void repository_conclude(struct repository_work *work, bool landed, struct strings *remarks);
/* Whether a step leaves the draft's git state changed, so that it needs a revision. */
bool repository_needs_fold(const struct repository_work *work);
/* Under the lock of a draft that exists: adds that to the step's revision. Call repository_folded after the commit. */
MUST_USE bool repository_fold(struct repository_work *work, struct revision *revision, struct error *err);
void repository_folded(struct repository_work *work);
