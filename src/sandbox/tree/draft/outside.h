/* Follows what happens to the real work tree. The kernel's notifications say which names to look at. Where there are
 * none, or some were lost, a listener is told to look at everything, so they only ever save work. Of git's own
 * directory only HEAD is followed. */
#pragma once

#include "core/base/map.h"

#include <sys/stat.h>

struct tree;

struct outside_listener {
    /* Called from the loop, a moment after something has changed. May be NULL. */
    void (*stirred)(void *context);
    void *context;

    /* What has changed since the listener last called outside_clear. */
    struct map names; /* files, links and folders that came, went or changed; all that a new folder holds too */
    bool everything;  /* `names` is not complete. It is so at first */
    bool head_moved;

    struct outside_listener *next;
};

/* The listener is lent until outside_leave. The first one costs a pass over the tree's folders. */
void outside_listen(struct tree *tree, struct outside_listener *listener);
void outside_leave(struct tree *tree, struct outside_listener *listener);
/* Brings every listener up to date with all that has happened before this call. */
void outside_collect(struct tree *tree);
void outside_clear(struct outside_listener *listener);

/* The rest is how this platform reports changes. */

/* A descriptor that is readable when there are reports, or -1. */
int outside_reports_open(void);
/* How many folders one process may ask about. The kernel limits that for each user, whose editor needs its share. */
size_t outside_reports_share(void);
/* Asks for reports on an open folder's entries. Returns the number by which they name it, or -1. */
int outside_reports_add(int reports, int folder);
/* `number` is -1 if reports were lost. `folder` says that one has come to this name, and `moved` that one has left it.
 */
typedef void outside_report(void *context, int number, const char *leaf, bool folder, bool moved);
void outside_reports_read(int reports, outside_report *report, void *context);
