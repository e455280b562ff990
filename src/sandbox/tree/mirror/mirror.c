#include "sandbox/tree/mirror/mirror.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/loop.h"
#include "sandbox/tree/draft/catch_up.h"
#include "sandbox/tree/mirror/collection.h"
#include "sandbox/tree/mirror/copying.h"
#include "sandbox/tree/mirror/joblog.h"
#include "sandbox/tree/mirror/records.h"
#include "sandbox/tree/mirror/removal.h"
#include "sandbox/tree/mirror/sharing.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { SLICE_MS = 20, MAX_TOLD = 8 };

void mirror_tell_stale(struct mirror *mirror, const char *name, const char *why)
{
    for (size_t i = 0; i < mirror->told.count; i++)
        if (path_within(name, mirror->told.items[i]))
            return;
    if (mirror->finished || mirror->told.count == MAX_TOLD)
        return;
    strings_add(&mirror->told, name);
    AUTO_FREE char *words =
        string_format("Job %" PRId64 " may not see %.200s as it is now: %s. Start the job again if it needs that.",
                      mirror->setup.job, name, why);
    task_report(mirror->setup.task, message_new("stale"), view_of(words));
}

static void mirror_queue(struct mirror *mirror, struct map *queued, const char *name)
{
    struct view chosen = {name, *name ? copying_choose(mirror, name) : 0};
    if (chosen.len == NOT_FOUND || map_has(queued, chosen) || map_has(queued, VIEW("")))
        return;
    (void)map_slot(queued, chosen);
    strings_take(&mirror->pending, view_copy(chosen));
}

static bool mirror_knows_draft(const struct mirror *mirror)
{
    const struct draft *draft = mirror->setup.tree->draft;
    return draft ? string_equal(draft->id, mirror->draft) && draft->manifest.epoch == mirror->cursor.epoch
                 : !mirror->draft;
}

static void mirror_hear_draft(struct mirror *mirror, struct map *queued)
{
    const struct draft *draft = mirror->setup.tree->draft;
    if (!mirror_knows_draft(mirror)) {
        string_replace(&mirror->draft, draft ? draft->id : NULL);
        joblog_note_draft(mirror);
        mirror->cursor = (struct manifest_cursor){0};
        (void)(draft && manifest_restarts(&draft->manifest, &mirror->cursor));
        mirror_queue(mirror, queued, "");
        sharing_suspect(mirror, "");
    }
    for (const struct draft_path *path; draft && (path = manifest_next(&draft->manifest, &mirror->cursor));) {
        if (path->serial <= mirror->serial)
            continue;
        mirror_queue(mirror, queued, path->name);
        sharing_suspect(mirror, path->name);
    }
    mirror->serial = draft ? draft->manifest.serial : 0;
    sharing_check_draft(mirror);
}

/* Queues what has changed in the draft and in the real tree. */
static void mirror_hear(struct mirror *mirror)
{
    struct map queued = {0};
    size_t position = 0;
    joblog_tend(mirror);
    outside_collect(mirror->setup.tree);
    /* Without notifications this is asked for again and again, and a pass that is under way must get to its end. */
    if (mirror->outside.everything && !mirror->pending.count)
        mirror_queue(mirror, &queued, "");
    bool again = mirror->outside.everything && !queued.count;
    for (const struct map_entry *entry; (entry = map_next(&mirror->outside.names, &position));)
        mirror_queue(mirror, &queued, entry->key);
    for (size_t i = 0; i < mirror->deferred.count; i++)
        mirror_queue(mirror, &queued, mirror->deferred.items[i]);
    strings_free(&mirror->deferred);
    outside_clear(&mirror->outside);
    mirror->outside.everything = again;
    mirror_hear_draft(mirror, &queued);
    map_free(&queued, NULL);
}

static void mirror_on_work_due(void *context, int detail);

static void mirror_work_soon(struct mirror *mirror)
{
    if (!mirror->working && !mirror->finished)
        mirror->working = loop_timer(mirror->setup.tree->loop, 0, mirror_on_work_due, mirror);
}

static void mirror_on_work_due(void *context, int detail)
{
    (void)detail;
    struct mirror *mirror = context;
    mirror->working = NULL;
    if (!mirror->pending.count)
        mirror_hear(mirror);
    copying_advance(mirror, clock_steady_ms() + SLICE_MS);
    bool failed = mirror->failure.message[0];
    if (!mirror->built && (failed || !mirror->pending.count)) {
        const struct error failure = mirror->failure;
        mirror->built = true;
        mirror->setup.built(mirror->setup.context, failed ? &failure : NULL);
    } else if (mirror->pending.count || mirror->outside.names.count) {
        mirror_work_soon(mirror);
    }
}

static void mirror_update(struct mirror *mirror)
{
    copying_advance(mirror, INT64_MAX);
    mirror_hear(mirror);
    copying_advance(mirror, INT64_MAX);
}

void mirrors_update(struct tree *tree)
{
    for (struct mirror *mirror = tree->mirrors; mirror; mirror = mirror->next)
        if (mirror->started && !mirror->finished)
            mirror_update(mirror);
}

void mirrors_follow_draft(struct tree *tree)
{
    for (struct mirror *mirror = tree->mirrors; mirror; mirror = mirror->next)
        if (mirror->started && !mirror->finished &&
            (!mirror_knows_draft(mirror) || (tree->draft && tree->draft->manifest.serial != mirror->serial)))
            mirror_update(mirror);
}

/* The person's edit to a file that the draft holds shows only once it has been merged. If that fails, the next step
 * says why. */
void mirrors_stir(struct tree *tree)
{
    if (tree->mirrors)
        (void)!catch_up(tree, CATCH_UP_TO_READ, &(struct error){0});
    for (struct mirror *mirror = tree->mirrors; mirror; mirror = mirror->next)
        mirror_work_soon(mirror);
}

static void mirror_on_stirred(void *tree)
{
    mirrors_stir(tree);
}

bool mirror_open_folders(struct mirror *mirror)
{
    AUTO_FD int folder = open(mirror->folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    /* A job may have locked its copy. */
    return folder >= 0 && fchmodat(folder, "copy", 0700, 0) == 0 &&
           (mirror->copy = beneath_open(folder, "copy", O_DIRECTORY)) >= 0 &&
           (mirror->aside = beneath_open(folder, "aside", O_DIRECTORY)) >= 0;
}

static bool mirror_make_folders(struct mirror *mirror, const char *scratch, struct error *err)
{
    /* By its real path, since mounts follow no link. */
    AUTO_FREE char *real = realpath(scratch, NULL);
    AUTO_FREE char *path = real ? path_join(real, "mirror-XXXXXX") : NULL;
    if (!path || !mkdtemp(path))
        return error_errno(err, "cannot create a folder in %s", scratch);
    mirror->folder = string_copy(path);
    AUTO_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    if (folder < 0 || mkdirat(folder, "copy", 0700) != 0 || mkdirat(folder, "aside", 0700) != 0 ||
        !mirror_open_folders(mirror) || fstat(mirror->setup.tree->layout->roots[0].fd, &status) != 0 ||
        fchmod(mirror->copy, (status.st_mode & 0777) | S_IRWXU) != 0)
        return error_errno(err, "cannot create a folder in %s", path);
    return true;
}

struct mirror *mirror_new(const struct mirror_setup *setup)
{
    struct tree *tree = setup->tree;
    struct mirror *mirror = memory_new(1, sizeof *mirror);
    *mirror = (struct mirror){.setup = *setup,
                              .next = tree->mirrors,
                              .copy = -1,
                              .aside = -1,
                              .log = -1,
                              .claim = -1,
                              .root.kind = NODE_FOLDER,
                              .outside = {.stirred = mirror_on_stirred, .context = tree}};
    tree->mirrors = mirror;
    outside_listen(tree, &mirror->outside);
    return mirror;
}

struct mirror *mirror_open(const struct mirror_setup *setup, struct error *err)
{
    struct mirror *mirror = mirror_new(setup);
    if (!drafting_refresh(setup->tree, err) || !mirror_make_folders(mirror, setup->scratch, err)) {
        mirror_close(mirror);
        return NULL;
    }
    mirror_work_soon(mirror);
    return mirror;
}

bool mirror_start(struct mirror *mirror, struct error *err)
{
    mirror_update(mirror);
    if (mirror->failure.message[0])
        return error_set(err, mirror->failure.kind, "%s", mirror->failure.message);
    mirror->started = true;
    mirror->started_ns = drafting_now_ns(mirror->setup.tree);
    sharing_begin(mirror);
    return true;
}

bool mirror_finish(struct mirror *mirror, const char *layer, bool lands, struct error *err)
{
    mirror->finished = true;
    mirror->lands = lands;
    watch_cancel(&mirror->working);
    if (!catch_up(mirror->setup.tree, CATCH_UP_TO_READ, err))
        return false;
    /* Nobody's work may depend on a notification. */
    mirror->outside.everything = true;
    if (!mirror->collected)
        mirror_update(mirror);
    return collection_make(mirror, layer, err);
}

struct mirror *mirrors_find(const struct tree *tree, int64_t action)
{
    struct mirror *mirror = tree->mirrors;
    while (mirror && mirror->setup.action != action)
        mirror = mirror->next;
    return mirror;
}

void mirror_forget(struct mirror *mirror)
{
    if (mirror)
        joblog_remove(mirror);
}

bool mirror_is_recoverable(const struct mirror *mirror)
{
    return mirror && mirror->log_path;
}

void mirror_close(struct mirror *mirror)
{
    if (!mirror)
        return;
    joblog_remove(mirror);
    if (mirror->folder)
        removal_start(mirror->setup.tree->loop, mirror->folder);
    mirror_leave(mirror);
}

void mirror_leave(struct mirror *mirror)
{
    struct mirror **link = &mirror->setup.tree->mirrors;
    while (*link != mirror)
        link = &(*link)->next;
    *link = mirror->next;
    outside_leave(mirror->setup.tree, &mirror->outside);
    watch_cancel(&mirror->working);
    fd_close(&mirror->copy);
    fd_close(&mirror->aside);
    fd_close(&mirror->log);
    fd_close(&mirror->claim);
    free(mirror->log_path);
    buf_free(&mirror->unlogged);
    buf_free(&mirror->log_start);
    for (size_t i = 0; i < mirror->share_count; i++)
        free(mirror->shares[i].name);
    free(mirror->shares);
    map_free(&mirror->root.children, records_free);
    strings_free(&mirror->set_aside);
    strings_free(&mirror->beside);
    strings_free(&mirror->told);
    strings_free(&mirror->pending);
    strings_free(&mirror->deferred);
    strings_free(&mirror->products);
    free(mirror->folder);
    free(mirror->draft);
    free(mirror);
}
