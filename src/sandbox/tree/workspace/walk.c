#include "sandbox/tree/workspace/walk.h"

#include "core/base/escape.h"
#include "core/base/utf8.h"
#include "core/decide/policy/paths.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/loop.h"
#include "sandbox/reader/match.h"
#include "sandbox/tree/workspace/aliases.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/ignores.h"
#include "sandbox/tree/workspace/matcher.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/stack.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { SLICE_MS = 5, TIME_LIMIT_S = 30, MAX_NAMES = 2000 };
#define MAX_COMPLETION_TEXT MIB(4)
#define MAX_TEXT KIB(48)

struct walk {
    struct loop *loop;
    struct workspace *workspace;
    const struct path_rules *rules;
    walk_done *done;
    void *context;
    struct watch *slice;
    struct watch *deadline;

    char *start;
    struct globs glob;
    struct ignores ignores;
    struct traversal tree;
    struct matcher *matcher; /* NULL for a listing */

    /* The entry in hand. It waits here while the worker is busy, or while the scan for hard links runs. */
    struct traversal_entry file;
    int start_parent; /* where `start` is a file: the folder that holds it */
    struct aliases aliases;
    enum { ALIASES_UNKNOWN, ALIASES_SCANNING, ALIASES_KNOWN } aliases_state;

    struct buf text;
    size_t lines;
    size_t skipped;
    bool full;
    bool for_completion;
};

void walk_cancel(struct walk *walk)
{
    if (!walk)
        return;
    watch_cancel(&walk->slice);
    watch_cancel(&walk->deadline);
    matcher_free(walk->matcher);
    aliases_free(&walk->aliases);
    traversal_release(&walk->tree);
    ignores_free(&walk->ignores);
    globs_free(&walk->glob);
    fd_close(&walk->start_parent);
    buf_free(&walk->text);
    free(walk->start);
    free(walk);
}

static void walk_finish(struct walk *walk, const struct error *failure)
{
    size_t skipped = walk->skipped + (walk->matcher ? matcher_skipped(walk->matcher) : 0);
    if (walk->full && !walk->for_completion)
        buf_format(&walk->text, "[cut after %zu lines; give a narrower path, glob or pattern]\n", walk->lines);
    if (skipped && !walk->for_completion)
        buf_format(&walk->text, "[%zu not covered: unreadable, too deep, or too costly for the pattern]\n", skipped);
    walk->done(walk->context, failure ? VIEW("") : buf_view(&walk->text), failure);
    walk_cancel(walk);
}

static void add_line(void *context, const char *name, struct view match)
{
    struct walk *walk = context;
    if (walk->for_completion)
        walk->full = walk->text.len >= MAX_COMPLETION_TEXT;
    else
        walk->full = walk->lines >= (walk->matcher ? MATCH_MAX_LINES : MAX_NAMES) || walk->text.len >= MAX_TEXT;
    if (walk->full)
        return;
    walk->lines++;
    /* A name with a newline in it must not read as two. */
    utf8_escape(&walk->text, view_of(name), ESCAPE_LINE);
    if (match.len) {
        buf_append_byte(&walk->text, ':');
        utf8_repair(&walk->text, view_slice(match, 0, KIB(1)));
    }
    buf_append_byte(&walk->text, '\n');
}

/* A glob that names a folder takes all that is in it. */
static bool glob_takes(const struct walk *walk, const struct traversal_entry *entry)
{
    const char *relative = path_below(entry->name, walk->start);
    return !walk->glob.count || globs_cover(&walk->glob, view_of(*relative ? relative : entry->leaf), false);
}

static void walk_consider(struct walk *walk, const struct traversal_entry *entry)
{
    bool folder = entry->kind == NODE_FOLDER;
    if (string_equal(entry->leaf, ".git") || ignores_match(&walk->ignores, entry->name, folder))
        return;
    if (!folder && !glob_takes(walk, entry))
        return;
    if (!workspace_may_read(walk->workspace, walk->rules, entry->name, folder))
        return;
    if (!folder)
        walk->file = *entry;
    else if (traversal_enter(&walk->tree, entry))
        ignores_enter(&walk->ignores, traversal_folder(&walk->tree), entry->name);
    else
        walk->skipped++;
}

static bool search_file(struct walk *walk, const struct traversal_entry *file, struct error *err)
{
    AUTO_FD int fd = -1;
    struct stat status;
    if (!regular_open(&fd, &status, file->folder, file->leaf, file->name, NULL)) {
        walk->skipped++;
        return true;
    }
    if (status.st_nlink > 1 && walk->aliases_state != ALIASES_KNOWN) {
        walk->aliases_state = ALIASES_SCANNING;
        walk->file = *file;
        return true;
    }
    if (status.st_nlink > 1 && aliases_cover(&walk->aliases, &status)) {
        walk->skipped++;
        return true;
    }
    return status.st_size == 0 || matcher_add(walk->matcher, fd_take(&fd), file->name, err);
}

enum progress { PROGRESS_MADE, PROGRESS_WAITING, PROGRESS_COMPLETE, PROGRESS_FAILED };

static enum progress walk_step(struct walk *walk, struct error *err)
{
    struct traversal_entry entry = walk->file;
    if (walk->full)
        return PROGRESS_COMPLETE;
    if (walk->matcher && !matcher_has_room(walk->matcher))
        return PROGRESS_WAITING;
    if (walk->aliases_state == ALIASES_SCANNING) {
        if (!aliases_advance(&walk->aliases))
            walk->aliases_state = ALIASES_KNOWN;
    } else if (entry.name) {
        walk->file = (struct traversal_entry){0};
        if (!walk->matcher)
            add_line(walk, entry.name, VIEW(""));
        else if (entry.kind == NODE_FILE && !search_file(walk, &entry, err))
            return PROGRESS_FAILED;
    } else if (traversal_next(&walk->tree, &entry)) {
        walk_consider(walk, &entry);
    } else if (walk->matcher && !matcher_flush(walk->matcher, err)) {
        return PROGRESS_FAILED;
    } else {
        return !walk->matcher || matcher_is_idle(walk->matcher) ? PROGRESS_COMPLETE : PROGRESS_WAITING;
    }
    return PROGRESS_MADE;
}

static void run_slice(void *context, int detail)
{
    (void)detail;
    struct walk *walk = context;
    struct error err = {0};
    enum progress progress = PROGRESS_MADE;
    walk->slice = NULL;
    for (int64_t end = clock_steady_ms() + SLICE_MS; progress == PROGRESS_MADE && clock_steady_ms() < end;)
        progress = walk_step(walk, &err);
    if (progress == PROGRESS_MADE)
        walk->slice = loop_timer(walk->loop, 0, run_slice, walk);
    else if (progress != PROGRESS_WAITING)
        walk_finish(walk, progress == PROGRESS_FAILED ? &err : NULL);
}

static void walk_on_worker(void *context, const struct error *failure)
{
    struct walk *walk = context;
    if (failure)
        walk_finish(walk, failure);
    else if (!walk->slice)
        run_slice(walk, 0);
}

static void walk_on_deadline(void *context, int detail)
{
    (void)detail;
    struct walk *walk = context;
    walk->deadline = NULL;
    if (!walk->for_completion)
        buf_format(&walk->text, "[stopped after %d seconds; give a narrower path, glob or pattern]\n", TIME_LIMIT_S);
    walk_finish(walk, NULL);
}

static bool walk_begin(struct walk *walk, const struct layout *layout, const struct place *start, struct error *err)
{
    const char *leaf;
    struct stat status;
    const struct root *root = &layout->roots[start->root];
    walk->start_parent = stack_parent_in(root, start->relative, &leaf);
    if (walk->start_parent < 0 || fstatat(walk->start_parent, leaf, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return open_failure(start->name, err);
    if (!S_ISDIR(status.st_mode)) {
        const char *slash = strrchr(walk->start, '/');
        enum node_kind kind = S_ISLNK(status.st_mode) ? NODE_LINK : NODE_FILE;
        ignores_free(&walk->ignores); /* it was asked for by name */
        walk_consider(
            walk, &(struct traversal_entry){walk->start_parent, slash ? slash + 1 : walk->start, walk->start, kind});
        return true;
    }
    if (!traversal_start(&walk->tree, root, start->relative, start->name))
        return open_failure(start->name, err);
    ignores_load_above(&walk->ignores, layout, start);
    ignores_enter(&walk->ignores, traversal_folder(&walk->tree), start->name);
    return true;
}

struct walk *workspace_walk(struct workspace *workspace, struct loop *loop, const struct walk_request *request,
                            walk_done *done, void *context, struct error *err)
{
    static const struct matcher_handlers handlers = {add_line, walk_on_worker};
    struct walk *walk = memory_new(1, sizeof *walk);
    *walk = (struct walk){
        .loop = loop,
        .workspace = workspace_real(workspace),
        .rules = request->rules,
        .for_completion = request->for_completion,
        .done = done,
        .context = context,
        .start = string_copy(request->start->name),
        .start_parent = -1,
        .aliases = {.workspace = workspace_real(workspace), .rules = request->rules},
    };
    if (workspace->layout.repository && request->start->root == 0)
        ignores_add(&walk->ignores, request->user_ignores, VIEW(""));
    struct view glob = view_of(request->glob);
    bool begun = (!glob.len || globs_add(&walk->glob, glob, false, err)) &&
                 walk_begin(walk, &workspace->layout, request->start, err);
    AUTO_FREE char *reader = path_join(walk->workspace->helpers, "holdfast-reader");
    if (begun && request->pattern)
        walk->matcher = matcher_start(loop, reader, request->pattern, &handlers, walk, err);
    if (!begun || (request->pattern && !walk->matcher)) {
        walk_cancel(walk);
        return NULL;
    }
    walk->slice = loop_timer(loop, 0, run_slice, walk);
    walk->deadline = loop_timer(loop, (int64_t)TIME_LIMIT_S * 1000, walk_on_deadline, walk);
    return walk;
}
