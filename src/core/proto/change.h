/* Places in the workspace, what stands at them, and changes to that. */
#pragma once

#include "core/base/digest.h"
#include "core/base/json.h"

#include <time.h>

/* A place with this root stands for a path that leaves the workspace. Only its name is set, and it is always denied. */
#define ROOT_OUTSIDE SIZE_MAX

/* A resolved path: no link, "." or ".." remains in it. */
struct place {
    size_t root;    /* an index into the workspace's roots */
    char *relative; /* below that root; "" is the root itself */
    char *name;     /* what rules match and people see: the root's prefix, then `relative` */
    bool folder;    /* a folder stands there, or is about to */
};

enum node_kind { NODE_ABSENT, NODE_FILE, NODE_LINK, NODE_FOLDER };

struct node {
    enum node_kind kind;
    unsigned mode; /* permission bits */
    uint64_t size;
    struct digest digest; /* of a file's bytes or a link's target; none where it is unknown */
    uint64_t identity;    /* of a file too large to hash unasked: stands for its inode, size and times; else 0 */
    bool compiled;        /* an examined file that holds object code, which only a build makes */
    int64_t modified_ns;  /* of a file that was examined; else 0 */
};

/* What happened to a path outside the sandbox while the command that changed it ran. */
enum clash { CLASH_NONE, CLASH_CREATED, CLASH_CHANGED, CLASH_REMOVED };

/* What others have to do with the file that a change replaces or removes. */
struct use {
    bool written; /* a program has it open for writing */
    bool foreign; /* it is another user's, and the change would take it from them */
    bool linked;  /* it has another name, which the change will not reach */
};

struct change {
    struct place place;
    struct node before;
    struct node after;
    struct buf content; /* the new file's bytes, or the new link's target */
    /* In place of `content`: the absolute path of a regular file that holds those bytes, or of a link with that target.
     * Nothing else may write to it any more, and no folder on the way may be a link that a command made.
     * change_load in the tree worker reads either. */
    char *source;
    bool source_movable;      /* landing may take the file away, even if it then fails; otherwise it copies */
    bool exact_mode;          /* `after.mode` is not reduced by the umask; a `source` implies this */
    bool restoring;           /* part of an undo or a redo that the person asked for */
    bool unseen;              /* restoring: the real tree has never had this content, so it lands as new work does */
    bool authored;            /* restoring: it is the person's own or a file tool's, so never output */
    bool touched;             /* a survey found that it gives a file a new time and nothing else */
    bool drafted;             /* it goes into the draft, and not into the real tree */
    bool unkept;              /* no copy of the old content is wanted */
    bool irreversible;        /* it destroys something that undo cannot bring back */
    struct timespec modified; /* the time that the new file, link or folder gets; zero leaves it to the system */
    /* What the workspace's `attributes` gave, for the new file or folder. With NULL, a file takes them over from the
     * one that it replaces, and anything else gets what its folder hands down. */
    char *attributes;
    int unit; /* the length of the outermost start of its name that git ignores; -1 for none; 0 until that is known */
    enum clash clash;
    struct use use; /* set by the workspace's `find_use` */
};

struct changes {
    struct change *items;
    size_t count;
};

#define AUTO_PLACE CLEANUP(place_free)

void place_free(struct place *place);
void change_free(struct change *change);
/* Adds `path`, `change` ("added", "modified" or "removed"), `before` and `after` to an event or an effect. */
void change_describe(cJSON *json, const struct change *change);
/* Reads such a `before` or `after`. */
MUST_USE bool node_parse(struct node *node, const cJSON *json);
