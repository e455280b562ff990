/* What holdfast-tree holds: one workspace, and the rules that the gate judges it by. Each order's `context` is this. */
#pragma once

#include "core/os/service.h"
#include "core/store/folders.h"
#include "sandbox/tree/rules/own_paths.h"
#include "sandbox/tree/workspace/roots.h"

struct tree {
    struct loop *loop;
    struct service *service;
    struct folders folders;
    struct workspace *workspace;
    const struct layout *layout;
    struct draft *draft;   /* NULL before the gate has named one, and usually in direct mode */
    struct workspace view; /* the workspace through the draft: what the model sees */
    bool unsettled;        /* `open` found a landing that the gate has yet to record */
    int deputy;            /* see deputy.h */
    bool confined;         /* to this workspace */
    bool direct;           /* commands write to the workspace itself; see draft/leftover.h */
    bool restarted;        /* it follows a worker that died in this run */

    /* These are set by the `configure` order, which comes before any but `open` and `reopen`. */
    struct policy *policy;
    struct globs hide;
    struct own_config config;
    struct path_rules rules; /* classify with workspace_classify, which learns what git tracks when it must */
    struct error failure;    /* if it has a message, the worker could not be set up, and refuses every order */
    bool refused;            /* it has refused one that was more than a part of the set-up */

    struct buf head;          /* the file HEAD, as it was last read */
    uint64_t head_identity;   /* of that file at that time */
    uint64_t tables_identity; /* of a reftable's list of tables, likewise */
    struct walk *names_walk;  /* under way, for completion */

    /* Each type is private to its module. */
    struct proposal *proposals; /* the sets of changes that the gate has yet to let go of */
    struct made *made;          /* NULL until it is first needed */
    int undo_locks;             /* how many of this process's own tasks hold the undo store: 0 or 1 */

    struct tree_masks *masks;
    struct mirror *mirrors;
    struct outside *outside;
    struct indexed *indexed;
    struct repository_view *git_view; /* the latest, for as long as it may serve again */
};

/* Protects what links to Holdfast's own files lead to by now, and tells the gate ahead of any later reply. */
void tree_renew_rules(struct tree *tree);
/* Tells the gate the lists of the rules and what git tracks, ahead of any later reply. */
void tree_send_rules(struct tree *tree, const char *warning);
