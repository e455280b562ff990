/* The table through which the gate reaches workspace files. src/sandbox/tree/workspace fills it in.
 * The backend judges nothing but what a walk leaves out: it resolves, and does what the gate has decided. All access is
 * relative to a root's descriptor and follows no link, so a link swapped in after the decision leads nowhere. */
#pragma once

#include "core/proto/change.h"
#include "core/proto/git.h"

struct git_reader;
struct loop;
struct path_rules;
struct workspace;
struct walk;

enum { WORKSPACE_MAX_ROOTS = 3 };
/* The largest file that is read or written whole. */
#define WORKSPACE_MAX_FILE MIB(16)

struct root {
    const char *path;   /* absolute, with no link in it */
    const char *prefix; /* "" for the work tree; ".git" or ".git/worktrees/NAME" for a git directory outside it */
    int fd;
};

/* Found once at the start, without a git library and without believing what the repository says of itself: a git
 * directory outside the work tree counts only if it points back. */
struct layout {
    struct root roots[WORKSPACE_MAX_ROOTS]; /* the work tree first */
    size_t root_count;
    const char *start; /* the starting folder, relative to the work tree; "" if they are the same */
    bool repository;
};

struct reading {
    struct buf bytes;
    struct node node;    /* it has a digest only if `bytes` is the whole file */
    uint64_t first_line; /* the line, from 1, that `bytes` starts with */
    size_t gap_at;       /* in a file too large to read whole: the offset in `bytes` at which its tail begins */
};

struct walk_request {
    const struct place *start; /* a folder or a file */
    const char *glob;          /* gitignore syntax, from `start`; NULL for every file */
    const char *pattern;       /* PCRE2; NULL lists names and reads nothing */
    const struct path_rules *rules;
    struct view user_ignores; /* the text of git's global ignore file */
    bool for_completion;      /* many more names, and nothing but names */
};

/* `text` has one name a line, or "name:line:text" a match, sorted and capped, and says so where it was cut.
 * `failure` is NULL on success. The walk is freed when this returns. */
typedef void walk_done(void *context, struct view text, const struct error *failure);

struct landing_setup {
    const char *journals; /* the folder of landing journals */
    const char *keep;     /* old content goes into this folder, named by digest; NULL keeps none */
    /* Unless NULL, gets a sentence for each thing that landed otherwise than the person would expect. */
    struct strings *remarks;
    /* Spare names go into this folder, or else into the git directory, if a rename can reach either. With NULL they
     * stay beside their files. */
    const char *staging;
};

enum side { SIDE_BEFORE, SIDE_AFTER };

/* What became of a landing that was cut short. */
struct recovery {
    bool completed;           /* otherwise it was rolled back */
    size_t count;             /* how many changes it had */
    struct strings conflicts; /* paths that were changed since, and were left as they are */
    uint64_t token;           /* tells it from other landings */
};

/* Returns whether it has been put on record. If not, the next recovery reports it again. */
typedef bool recovery_report(void *context, const struct recovery *recovery);

struct workspace_ops {
    /* `helpers` is the folder of holdfast-reader and holdfast-git. A missing folder is ERROR_USAGE. */
    bool (*open)(struct workspace **workspace, const char *folder, const char *helpers, struct error *err);
    void (*use_helpers)(struct workspace *workspace, const char *helpers);
    void (*close)(struct workspace *workspace);
    const struct layout *(*layout)(const struct workspace *workspace);

    /* ERROR_STALE once a root's path no longer leads to the folder that was opened. `resolve` and `land` check too. */
    bool (*check)(const struct workspace *workspace, struct error *err);

    /* `path` is absolute or relative to the work tree, and need not exist. Links that stay inside are resolved, the
     * last component's only if `follow`. A path that leaves every root is ERROR_DENIED. */
    bool (*resolve)(struct workspace *workspace, struct place *place, const char *path, bool follow, struct error *err);
    /* What stands there now, with its digest; NODE_ABSENT if nothing does. */
    bool (*examine)(struct workspace *workspace, struct node *node, const struct place *place, struct error *err);
    /* Gives one side of a change its digest, if that is a file which was too large to be hashed when it was examined.
     * It gets none if it has changed since. */
    void (*hash)(struct workspace *workspace, struct change *change, enum side side);
    /* The owner, group, access list and extended attributes of a file or a folder, as ASCII text for
     * `change.attributes` that the caller frees: "" if it has only what is usual, NULL if they cannot be read. */
    char *(*attributes)(struct workspace *workspace, const struct place *place);
    /* Sets each change's `use`. */
    void (*find_use)(struct workspace *workspace, struct changes *changes);
    /* A regular file, or a link's target. `from_line` matters only beyond WORKSPACE_MAX_FILE, where the result is a
     * window from that line and the file's tail. A file that is a hard link to one that `rules` keep from being read
     * is ERROR_DENIED. */
    bool (*read)(struct workspace *workspace, struct reading *reading, const struct place *place, uint64_t from_line,
                 const struct path_rules *rules, struct error *err);

    /* Lists or searches in slices on the loop, leaving out .git, what git ignores and what the rules keep from being
     * read. `done` is never called from within `walk`, nor after `cancel_walk`. */
    struct walk *(*walk)(struct workspace *workspace, struct loop *loop, const struct walk_request *request,
                         walk_done *done, void *context, struct error *err);
    void (*cancel_walk)(struct walk *walk);

    /* Has a confined reader answer, and waits a few seconds at most. */
    bool (*ask_git)(struct workspace *workspace, struct buf *answer, const struct git_question *question,
                    struct error *err);
    /* The same on the loop, with more patience. `done` is never called from within `start_git`, nor after
     * `cancel_git`, and the reader is freed when it returns. */
    struct git_reader *(*start_git)(struct workspace *workspace, struct loop *loop, const struct git_question *question,
                                    git_answered *done, void *context, struct error *err);
    void (*cancel_git)(struct git_reader *reader);
    /* A number that changes when git's index does. */
    uint64_t (*index_stamp)(const struct workspace *workspace);

    /* Appends the names in a folder, whatever the rules say of them. */
    bool (*entries)(struct workspace *workspace, struct strings *names, const struct place *place, struct error *err);
    /* Appends a change for each file of the work tree, outside git directories, that was modified after `since_ns`.
     * Only its place and `before.modified_ns` are set. Returns whether the tree holds a makefile. */
    bool (*list_newer)(struct workspace *workspace, struct changes *files, int64_t since_ns);

    /* The one function that changes the workspace: all of `changes` or none. ERROR_STALE unless each place still
     * holds its `before`, and no program is writing it. It creates missing parents, and first keeps what it replaces.
     */
    bool (*land)(struct workspace *workspace, const struct changes *changes, const struct landing_setup *setup,
                 struct error *err);
    /* Completes or rolls back each landing in this workspace whose process has died, and reports each before it
     * forgets it. A live landing is left alone. After a failure the journal stays, for another try. */
    bool (*recover)(struct workspace *workspace, const char *journals, recovery_report *report, void *context,
                    struct error *err);
};
