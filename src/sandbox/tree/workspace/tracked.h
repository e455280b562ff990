/* Which files git tracks, and so which of those on the `hide` list are hidden. The names are learnt once, at first
 * need, and never after the model could have added one. Whatever goes wrong, a file counts as untracked. */
#pragma once

#include "core/decide/policy/paths.h"

struct workspace;

/* Zero is valid. */
struct tracked {
    bool settled; /* git has been asked */
    bool pinned;
    uint64_t stamp;                 /* of the index, when it was pinned */
    struct map names;               /* what `path_rules.tracked` points to */
    struct error failure;           /* its message is empty unless git could not tell */
    const struct path_rules *rules; /* until it is set, nothing is learnt */
    /* Called after each change. `hid_a_file` says that a file is hidden because git could not tell. */
    void (*changed)(void *context, bool hid_a_file);
    void *context;
};

/* Before any command: names are no longer learnt from an index that differs from the present one. */
void workspace_pin_tracked(struct workspace *workspace);
/* Before anything that may write to a git directory: learns the names now. */
void workspace_settle_tracked(struct workspace *workspace);
/* Appends every name that git tracks, each with a NUL after it. That also settles the question. */
MUST_USE bool workspace_list_tracked(struct workspace *workspace, struct buf *names, struct error *err);
/* Learns the names if the class of the file `name` depends on them, and returns whether it has just done so. Call it
 * before a name is classified, here or in the gate. */
bool workspace_learn_tracked(struct workspace *workspace, const char *name);

/* path_classify and path_may_read, which learn the names when they need them. */
enum path_class workspace_classify(struct workspace *workspace, const struct path_rules *rules, const char *name,
                                   bool folder, struct ruling *why);
bool workspace_may_read(struct workspace *workspace, const struct path_rules *rules, const char *name, bool folder);
