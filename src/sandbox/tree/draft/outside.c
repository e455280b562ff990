#include "sandbox/tree/draft/outside.h"

#include "core/os/descriptor.h"
#include "core/os/loop.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/git_reader.h"
#include "sandbox/tree/workspace/traversal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* An editor's save is several calls, and a checkout many, so listeners hear once they have had this long. */
enum { SETTLE_MS = 30, MAX_NAMES = 100000 };

struct outside {
    struct tree *tree;
    struct outside_listener *listeners;
    int reports;        /* -1 where there are none */
    struct map folders; /* the name of each, by its number */
    size_t most;        /* how many there may be */
    int git;            /* the number of the folder in which git keeps HEAD, or -1 */
    bool lost;          /* the folders must be watched afresh */
    struct watch *readable;
    struct watch *settling;
};

void outside_clear(struct outside_listener *listener)
{
    map_free(&listener->names, NULL);
    listener->everything = listener->head_moved = false;
}

/* NULL stands for everything. */
static void outside_note(const struct outside *outside, const char *name)
{
    for (struct outside_listener *listener = outside->listeners; listener; listener = listener->next) {
        listener->everything |= !name || listener->names.count == MAX_NAMES;
        if (!listener->everything)
            (void)map_slot(&listener->names, view_of(name));
    }
}

static bool outside_watch_folder(struct outside *outside, const struct traversal *walk, const char *name)
{
    if (outside->folders.count >= outside->most)
        return false;
    int number = outside_reports_add(outside->reports, traversal_folder(walk)->folders[STACK_REAL]);
    if (number >= 0)
        string_replace((char **)map_slot(&outside->folders, (struct view){(const char *)&number, sizeof number}), name);
    return number >= 0;
}

/* What a new folder holds may have come before its watch did, so `noting` reports all of that. */
static bool outside_watch_below(struct outside *outside, const char *name, bool noting)
{
    CLEANUP(traversal_release) struct traversal walk = {0};
    if (!traversal_start(&walk, &outside->tree->layout->roots[0], name, name))
        return true;
    if (!outside_watch_folder(outside, &walk, name))
        return false;
    for (struct traversal_entry entry; traversal_next(&walk, &entry);) {
        if (noting)
            outside_note(outside, entry.name);
        if (entry.kind == NODE_FOLDER && !string_equal(entry.name, ".git") && traversal_enter(&walk, &entry) &&
            !outside_watch_folder(outside, &walk, entry.name))
            return false;
    }
    return true;
}

static void outside_stop(struct outside *outside)
{
    watch_cancel(&outside->readable);
    fd_close(&outside->reports);
    map_free(&outside->folders, free);
}

static void outside_on_report(void *context, int number, const char *leaf, bool folder, bool moved)
{
    struct outside *outside = context;
    const char *parent = map_get(&outside->folders, (struct view){(const char *)&number, sizeof number});
    bool in_git = number >= 0 && number == outside->git;
    for (struct outside_listener *listener = outside->listeners; listener; listener = listener->next)
        listener->head_moved |= in_git && (string_equal(leaf, "HEAD") || string_equal(leaf, "tables.list"));
    if (in_git && !parent)
        return;
    outside->lost |= !parent || moved;
    if (outside->lost || !*leaf)
        return;
    AUTO_FREE char *name = path_join(parent, leaf);
    if (string_equal(name, ".git"))
        return;
    outside_note(outside, name);
    outside->lost = folder && !outside_watch_below(outside, name, true);
}

static void outside_on_settled(void *context, int detail)
{
    (void)detail;
    struct outside *outside = context;
    outside->settling = NULL;
    outside_collect(outside->tree);
    if (outside->readable)
        watch_set_events(outside->readable, POLLIN);
    for (struct outside_listener *listener = outside->listeners, *next; listener; listener = next) {
        next = listener->next;
        if (listener->stirred)
            listener->stirred(listener->context);
    }
}

static void outside_settle(struct outside *outside)
{
    if (!outside->settling)
        outside->settling = loop_timer(outside->tree->loop, SETTLE_MS, outside_on_settled, outside);
}

static void outside_on_readable(void *context, int events)
{
    (void)events;
    struct outside *outside = context;
    watch_set_events(outside->readable, 0);
    outside_settle(outside);
}

static void outside_watch_head(struct outside *outside)
{
    AUTO_FREE char *directory = git_reader_directory(outside->tree->layout);
    AUTO_FREE char *tables = path_join(directory, "reftable");
    AUTO_FD int folder = open(access(tables, F_OK) == 0 ? tables : directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    outside->git = folder >= 0 && outside->reports >= 0 ? outside_reports_add(outside->reports, folder) : -1;
}

/* Another machine's writes are not reported. */
static void outside_start(struct outside *outside)
{
    outside_stop(outside);
    outside->lost = false;
    outside->most = outside_reports_share();
    outside->reports = beneath_is_local(outside->tree->layout->roots[0].fd) ? outside_reports_open() : -1;
    if (outside->reports >= 0 && outside_watch_below(outside, "", false))
        outside->readable =
            loop_descriptor(outside->tree->loop, outside->reports, POLLIN, outside_on_readable, outside);
    else
        outside_stop(outside);
    outside_watch_head(outside);
    outside_note(outside, NULL);
}

void outside_collect(struct tree *tree)
{
    struct outside *outside = tree->outside;
    if (!outside)
        return;
    if (outside->reports < 0) {
        outside_note(outside, NULL);
        return;
    }
    /* The other listeners would not hear of what is read here. */
    if (poll(&(struct pollfd){.fd = outside->reports, .events = POLLIN}, 1, 0) > 0)
        outside_settle(outside);
    outside_reports_read(outside->reports, outside_on_report, outside);
    if (outside->lost)
        outside_start(outside);
}

void outside_listen(struct tree *tree, struct outside_listener *listener)
{
    if (!tree->outside) {
        tree->outside = memory_new(1, sizeof *tree->outside);
        *tree->outside = (struct outside){.tree = tree, .reports = -1};
        outside_start(tree->outside);
    }
    listener->everything = true;
    listener->next = tree->outside->listeners;
    tree->outside->listeners = listener;
}

void outside_leave(struct tree *tree, struct outside_listener *listener)
{
    struct outside_listener **link = &tree->outside->listeners;
    while (*link != listener)
        link = &(*link)->next;
    *link = listener->next;
    outside_clear(listener);
}
