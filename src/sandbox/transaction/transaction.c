#include "sandbox/transaction/transaction.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "sandbox/launch/route.h"
#include "sandbox/tree/workspace/beneath.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* The clock that stamps files moves in ticks, of 10 ms at most. */
enum { MAX_TICK_MS = 20 };

bool transaction_make_layer(char **layer, const char *scratch, const char *lower, struct error *err)
{
    /* By its real path, since masks follow no link. */
    AUTO_FREE char *real = realpath(scratch, NULL);
    AUTO_FREE char *path = real ? route_join(real, "layer-XXXXXX") : NULL;
    if (!path || !mkdtemp(path))
        return error_errno(err, "cannot create a folder in %s", scratch);
    *layer = string_copy(path);
    struct stat status;
    if (stat(lower, &status) != 0)
        return error_errno(err, "cannot examine %s", lower);
    /* An overlay's top shows the upper folder's mode and time. */
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, status_modified(&status)};
    AUTO_FD int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || mkdirat(fd, PLAN_LAYER_WORK, 0700) != 0 || mkdirat(fd, PLAN_LAYER_UPPER, 0700) != 0 ||
        fchmodat(fd, PLAN_LAYER_UPPER, status.st_mode & 0777, 0) != 0 || utimensat(fd, PLAN_LAYER_UPPER, times, 0) != 0)
        return error_errno(err, "cannot create a folder in %s", path);
    return true;
}

void transaction_discard_abandoned(struct transaction **list)
{
    for (struct transaction *each = *list, *next; each; each = next) {
        next = each->next;
        if (each->abandoned)
            transaction_discard(each);
    }
}

struct transaction *transaction_begin(struct transaction **list, const struct sandbox_setup *setup, struct error *err)
{
    struct transaction *transaction = memory_new(1, sizeof *transaction);
    *transaction = (struct transaction){.list = list, .next = *list};
    *list = transaction;
    for (size_t i = 0; i < setup->layout->root_count; i++)
        if (!route_root_is_nested(setup->layout, i) &&
            !transaction_make_layer(&transaction->layers[i], setup->scratch, setup->layout->roots[i].path, err)) {
            transaction_discard(transaction);
            return NULL;
        }
    return transaction;
}

/* The change time that a file gets now, or 0. This process's own clock can be ahead of that. */
static int64_t transaction_stamp_now(const struct transaction *transaction)
{
    struct stat status;
    const char *layer = transaction->layers[0];
    return layer && utimensat(AT_FDCWD, layer, NULL, 0) == 0 && stat(layer, &status) == 0 ? status_changed_ns(&status)
                                                                                          : 0;
}

/* Waits for a new tick, so that no write from before now shares a time with one that follows. A kernel that stamps a
 * file finely once its time has been looked at, as Linux does from 6.13, needs no wait. */
static void transaction_start_clock(struct transaction *transaction)
{
    int64_t first = transaction_stamp_now(transaction);
    int64_t now = transaction_stamp_now(transaction);
    for (int waited_ms = 0; now && now == first && waited_ms < MAX_TICK_MS; waited_ms++) {
        poll(NULL, 0, 1);
        now = transaction_stamp_now(transaction);
    }
    transaction->began_ns = now;
    transaction->began_steady_ms = clock_steady_ms();
}

int64_t transaction_began_ns(const struct transaction *transaction)
{
    int64_t passed_ms = clock_steady_ms() - transaction->began_steady_ms;
    int64_t stamped_ms = (transaction_stamp_now(transaction) - transaction->began_ns) / NS_PER_MS;
    return stamped_ms + MAX_TICK_MS < passed_ms ? 0 : transaction->began_ns;
}

void transaction_plan(struct transaction *transaction, struct plan *plan, const struct layout *layout)
{
    if (route_is_local(layout))
        transaction_start_clock(transaction);
    for (struct step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (step->kind >= STEP_COVER_FILE && step->kind <= STEP_MASK_FOLDER)
            (void)map_slot(&transaction->masked, view_of(step->path));
        for (size_t i = 0; step->kind == STEP_READ && i < layout->root_count; i++)
            if (transaction->layers[i] && string_equal(step->path, layout->roots[i].path)) {
                step->kind = STEP_OVERLAY;
                string_replace(&step->value, transaction->layers[i]);
            }
    }
}

void transaction_discard(struct transaction *transaction)
{
    if (!transaction)
        return;
    struct transaction **link = transaction->list;
    while (*link != transaction)
        link = &(*link)->next;
    *link = transaction->next;
    for (size_t i = 0; i < COUNT_OF(transaction->layers); i++) {
        /* What stays goes with the run's scratch folder. */
        (void)(transaction->layers[i] && tree_remove(AT_FDCWD, transaction->layers[i], NULL));
        free(transaction->layers[i]);
    }
    map_free(&transaction->masked, NULL);
    free(transaction);
}

void transaction_discard_all(struct transaction **list)
{
    while (*list)
        transaction_discard(*list);
}
