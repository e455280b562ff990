/* Classifies a path: whether it may be read, written, or changed only with approval. The file tools, folder walks, the
 * sandbox's masks and the gate all use this one answer. No I/O. */
#pragma once

#include "core/base/map.h"
#include "core/decide/policy/glob.h"
#include "core/decide/policy/policy.h"
#include "core/proto/change.h"

/* From strictest to loosest. */
enum path_class {
    PATH_DENIED,  /* not read, written or created */
    PATH_HIDDEN,  /* not read, changed or removed; it may be created */
    PATH_SEALED,  /* read, never written */
    PATH_GUARDED, /* other programs later run it outside the sandbox, so a change always asks */
    PATH_ORDINARY,
};

/* Names are those in the workspace, as in struct place. Zero is valid for all but `policy`. */
struct path_rules {
    const struct policy *policy;
    struct strings own;    /* Holdfast's own folders, and its files that may hold a secret: denied */
    struct strings sealed; /* its other files, beyond the policies that are known by name, and links to any of them */
    struct strings
        guarded;       /* beyond the built-in list: folders on the user's PATH, hook folders, included git config */
    bool within_skill; /* the workspace is one of the person's own skills, so what a skill can show is guarded */
    const struct globs *hide;  /* the user's list; NULL for the default one */
    const struct map *tracked; /* the names on that list that git tracks, which are not hidden; NULL for none */

    /* Absolute paths of Holdfast's own, which no name in the workspace stands for. They are for the sandbox. */
    struct strings secrets_outside; /* outside the workspace, and not to be shown */
    struct strings absent_files;    /* in the workspace, and not there at the start */
    struct strings absent_folders;
};

/* Between processes, each entry of a list is a field that starts with that list's tag. The tag PATH_WITHIN_SKILL sets
 * `within_skill`. */
#define PATH_LIST_TAGS "osgxfd"
#define PATH_WITHIN_SKILL 'w'

/* The list with this tag, or NULL. */
struct strings *path_rules_list(struct path_rules *rules, char tag);
/* Adds an entry to the list with this tag, unless it is there. Any other tag adds nothing. */
void path_rules_add(struct path_rules *rules, char tag, struct view entry);
/* Whether the file `name` is on the hide list, so that its class depends on whether git tracks it. */
bool path_is_on_hide_list(const struct path_rules *rules, const char *name);
/* Frees the lists; the policy is lent. */
void path_rules_free(struct path_rules *rules);

/* The class of `name`, its parents' rules included. `why`, unless NULL, is filled for all but PATH_ORDINARY.
 * Under `paths.allow`, a folder that could hold an allowed path is not denied, so that a walk can pass through it. */
enum path_class path_classify(const struct path_rules *rules, const char *name, bool folder, struct ruling *why);
/* Whether path_classify would give a readable class. It costs a fraction as much, which matters in walks. */
bool path_may_read(const struct path_rules *rules, const char *name, bool folder);
/* The same for whether it is neither denied nor sealed. */
bool path_may_create(const struct path_rules *rules, const char *name, bool folder);
/* The class for writing `content` to the file `name`. A rebase's todo and packed-refs are guarded by name, and ordinary
 * once it is known that they hold no command and no replacement. */
enum path_class path_classify_content(const struct path_rules *rules, const char *name, struct view content,
                                      struct ruling *why);
/* The class of one of a list of changes, by what it leaves there. A list cannot make a folder look like a repository
 * without a change that is guarded, since git needs a file named HEAD in it. */
enum path_class path_classify_change(const struct path_rules *rules, const struct change *change, struct ruling *why);

static inline bool path_is_readable(enum path_class class)
{
    return class >= PATH_SEALED;
}
