/* A repository with its work tree, as the git tools read it. Git gets the person's settings, less those that would have
 * it start a filter or another git, or open a file out of reach; this records what they were, so that the answer can be
 * completed or qualified. */
#pragma once

#include "core/base/map.h"
#include "sandbox/reader/git/linux/person.h"
#include "sandbox/reader/git/notes.h"

struct checkout {
    struct runner runner;
    const struct person *person;
    struct strings settings;
    struct map values;            /* of each setting, by key */
    struct map filters;           /* the names of those that are defined */
    struct map submodule_ignores; /* by path, where one is set */
    char *exclude_file;           /* the path of info/exclude; NULL if that is out of reach */
    /* The files out of reach that the config or the git directory names, each by the setting or the name. */
    struct strings unapplied;
    struct strings unapplied_ignores;
    /* From checkout_list_submodules. */
    struct strings submodules;
    struct strings unreachable_submodules;
};

/* What a job finds. Zero is valid. */
struct finding {
    struct buf text;
    struct strings notes; /* as in git_notes.h */
};

#define AUTO_CHECKOUT CLEANUP(checkout_free)
#define AUTO_FINDING CLEANUP(finding_free)

/* `runner` names the repository. It and `person` are lent. Free `checkout` whatever the result. */
MUST_USE bool checkout_open(struct checkout *checkout, const struct runner *runner, const struct person *person);
void checkout_free(struct checkout *checkout);
/* Lists the submodules at or below `path` that are checked out. Git would give up at one whose repository is out of
 * reach, so each of those is noted, and left out of what git is asked from then on. */
MUST_USE bool checkout_list_submodules(struct finding *finding, struct checkout *checkout, const char *path);
/* How much of the submodule at `path` the person's git ignores: "none", "untracked", "dirty" or "all". */
const char *checkout_submodule_ignore(const struct checkout *checkout, struct view path);
/* Notes each file at or below `path` that has a filter, and whose stat data differ from the index's. */
MUST_USE bool checkout_note_filtered(struct finding *finding, const struct checkout *checkout, const char *path);
/* Adds `revision` as an argument. A tree or a blob would come without the path that policy judges, so unless it leads
 * to a commit, this notes that and is false. */
MUST_USE bool checkout_add_commit(struct strings *arguments, struct finding *finding, const struct checkout *checkout,
                                  struct view revision);

void finding_free(struct finding *finding);
void finding_note(struct finding *finding, enum git_note_kind note, struct view name);
void finding_note_each(struct finding *finding, enum git_note_kind note, const struct strings *names);
