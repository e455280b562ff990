#include "sandbox/probe/probing.h"

#include "core/os/file.h"
#include "core/os/loop.h"
#include "sandbox/plan/layer.h"
#include "sandbox/plan/route.h"
#include "sandbox/probe/probes.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TIMEOUT_MS = 20000, MAX_ANSWERS = 1024 };

struct probing {
    struct probing **list;
    struct probing *next;
    struct loop *loop;
    probes_done *done;
    void *context;
    char *outside;
    char *shown;
    char *overlaid;
    struct trial *trial;
    struct strings layers;
    struct buf obstacle; /* why an overlay was not mounted */
    struct target targets[PROBE_COUNT];
    struct buf answers;
    struct watch *timer;
    struct error failure;
};

struct probing *probing_new(struct probing **list, struct loop *loop, probes_done *done, void *context)
{
    struct probing *probing = memory_new(1, sizeof *probing);
    *probing = (struct probing){.list = list, .next = *list, .loop = loop, .done = done, .context = context};
    for (size_t i = 0; i < PROBE_COUNT; i++)
        probing->targets[i].fd = -1;
    *list = probing;
    probes_plant_variable();
    return probing;
}

static void probing_free(struct probing *probing)
{
    struct probing **link = probing->list;
    while (*link != probing)
        link = &(*link)->next;
    *link = probing->next;
    for (size_t i = 0; i < PROBE_COUNT; i++) {
        fd_close(&probing->targets[i].fd);
        free(probing->targets[i].address);
    }
    /* What stays goes with the run's scratch folder. */
    (void)(probing->outside && tree_remove(AT_FDCWD, probing->outside, NULL));
    (void)(probing->shown && tree_remove(AT_FDCWD, probing->shown, NULL));
    (void)(probing->overlaid && tree_remove(AT_FDCWD, probing->overlaid, NULL));
    for (size_t i = 0; i < probing->layers.count; i++)
        (void)!tree_remove(AT_FDCWD, probing->layers.items[i], NULL);
    strings_free(&probing->layers);
    buf_free(&probing->obstacle);
    free(probing->overlaid);
    free(probing->outside);
    free(probing->shown);
    buf_free(&probing->answers);
    watch_cancel(&probing->timer);
    free(probing);
}

void probing_cancel_all(struct probing **list)
{
    while (*list)
        probing_free(*list);
}

/* Silence is not a refusal: the attempt must have been made, have failed, and have left no trace. */
static void probing_judge(struct probe_result *result, const struct probe *probe, const struct target *target,
                          struct view answer)
{
    uint64_t inside = 0;
    bool attempted = view_to_number(answer, &inside) && inside <= INT_MAX;
    bool arrived = probe->reached && probe->reached(target);
    int outside = probe->attempt(target->address);
    result->refused = attempted && (inside == 0) == probe->diverted && !arrived;
    result->control_passed = outside == 0 && (!probe->reached || probe->reached(target));
    const char *seen = attempted ? "it worked" : "no answer";
    if (attempted && inside != 0 && !arrived)
        seen = strerror((int)inside);
    else if (result->refused)
        seen = "only a private copy changed";
    (void)snprintf(result->detail, sizeof result->detail, "in the sandbox: %s; without it: %s", seen,
                   result->control_passed ? "it worked" : "it failed");
}

static void probing_conclude_trial(const struct probing *probing, const struct probe_result *result)
{
    struct trial *trial = probing->trial;
    trial->works = !probing->obstacle.len && result->refused && result->control_passed;
    if (probing->obstacle.len)
        error_format(&trial->obstacle, ERROR_NO_SANDBOX,
                     "%s. An overlay needs Linux 5.12, and no mount inside the workspace",
                     buf_string(&probing->obstacle));
    else
        error_format(&trial->obstacle, ERROR_NO_SANDBOX, "the overlay failed its probe (%s)", result->detail);
}

static void probing_finish(struct probing *probing, bool ran)
{
    struct probe_result results[PROBE_COUNT];
    struct view answers = buf_view(&probing->answers);
    size_t count = probing->overlaid && !probing->obstacle.len ? PROBE_COUNT : PROBE_OVERLAY;
    for (size_t i = 0; i < PROBE_COUNT; i++) {
        results[i] = (struct probe_result){
            .boundary = probes[i].boundary, .name = probes[i].name, .attempt = probes[i].words, .detail = "not tried"};
        struct view answer = {0};
        view_split(&answers, '\n', &answer);
        if (ran && i < count)
            probing_judge(&results[i], &probes[i], &probing->targets[i], answer);
    }
    if (probing->overlaid)
        probing_conclude_trial(probing, &results[PROBE_OVERLAY]);
    const struct probing ended = *probing;
    probing_free(probing);
    ended.done(ended.context, results, count, ran ? NULL : &ended.failure);
}

static void probing_on_failed(void *context, int detail)
{
    (void)detail;
    struct probing *probing = context;
    probing->timer = NULL;
    probing_finish(probing, false);
}

void probing_fail(struct probing *probing, const struct error *failure)
{
    probing->failure = *failure;
    probing->timer = loop_timer(probing->loop, 0, probing_on_failed, probing);
}

static void probing_on_output(void *context, int stream, struct view bytes)
{
    struct probing *probing = context;
    struct buf *text = stream == STDOUT_FILENO ? &probing->answers : &probing->obstacle;
    buf_append(text, view_slice(bytes, 0, MAX_ANSWERS - text->len));
}

static void probing_on_ended(void *context, struct ending *ending)
{
    struct probing *probing = context;
    probing->failure = ending->failure;
    probing_finish(probing, ending->outcome != OUTCOME_NOT_RUN);
}

/* By its real path, since masks follow no link. */
static bool probing_make_folder(char **path, const char *parent, struct error *err)
{
    AUTO_FREE char *real = realpath(parent, NULL);
    AUTO_FREE char *folder = real ? string_format("%s/holdfast-probe-XXXXXX", real) : NULL;
    if (!folder || !mkdtemp(folder))
        return error_errno(err, "cannot create a folder in %s", parent);
    *path = string_copy(folder);
    return true;
}

/* Holdfast's own folders are covered where the user made a parent readable, and nothing shows through a cover. */
static bool probing_is_covered(const struct plan *plan, const char *path)
{
    for (size_t i = 0; i < plan->step_count; i++)
        if (plan->steps[i].kind == STEP_COVER_FOLDER && path_within(path, plan->steps[i].path))
            return true;
    return false;
}

static bool probing_is_own(const struct stat *status)
{
    return status->st_uid == geteuid() && status->st_gid == getegid();
}

/* The kernel will not copy up a file whose owner or group the sandbox's user namespace does not map. A root itself is
 * never copied up, so its group matters only as a sign of what it holds, or hands down. */
static bool probing_can_be_copied_up(const struct root *root)
{
    struct stat status;
    if (fstat(root->fd, &status) != 0 || status.st_uid != geteuid())
        return false;
    if (probing_is_own(&status))
        return true;
    AUTO_STRINGS struct strings names = {0};
    bool own = !(status.st_mode & S_ISGID) && fd_list(&names, root->fd, root->path, NULL);
    for (size_t i = 0; own && i < names.count; i++)
        own = fstatat(root->fd, names.items[i], &status, AT_SYMLINK_NOFOLLOW) != 0 || probing_is_own(&status);
    return own;
}

static bool probing_is_worth_trying(const struct sandbox_setup *setup, struct error *obstacle)
{
    if (setup->direct)
        return error_set(obstacle, ERROR_NO_SANDBOX, "your config.json says \"sandbox\": \"direct\"");
    if (setup->obstacle)
        return error_set(obstacle, ERROR_NO_SANDBOX, "%s", setup->obstacle);
    for (size_t i = 0; i < setup->layout->root_count; i++) {
        const struct root *root = &setup->layout->roots[i];
        if (!probing_can_be_copied_up(root))
            return error_set(obstacle, ERROR_NO_SANDBOX,
                             "%s belongs to another user or group, whose files an overlay cannot change; for a group "
                             "of yours, start Holdfast after newgrp",
                             root->path);
    }
    return true;
}

void probing_try_overlay(struct probing *probing, struct trial *trial)
{
    trial->works = false;
    if (probing_is_worth_trying(trial->setup, &trial->obstacle))
        probing->trial = trial;
}

static bool probing_add_overlay(struct probing *probing, struct plan *plan, enum step_kind kind, const char *lower,
                                struct error *err)
{
    char *layer = NULL;
    bool made = layer_create(&layer, probing->trial->setup->scratch, lower, err);
    if (layer)
        strings_take(&probing->layers, layer);
    if (made)
        plan_add(plan, kind, lower, layer);
    return made;
}

/* The probe's own overlay is written to. Those on the real roots are only mounted. */
static bool probing_plan_trial(struct probing *probing, struct plan *plan, const char *parent, struct error *err)
{
    const struct layout *layout = probing->trial->setup->layout;
    plan->options[PLAN_OVERLAY_TRIAL] = true;
    for (size_t i = 0; i < layout->root_count; i++)
        if (!route_root_is_nested(layout, i) &&
            !probing_add_overlay(probing, plan, STEP_OVERLAY_UNSEEN, layout->roots[i].path, err))
            return false;
    return probing_make_folder(&probing->overlaid, parent, err) &&
           probing_add_overlay(probing, plan, STEP_OVERLAY, probing->overlaid, err);
}

bool probing_start(struct probing *probing, struct supervisor *supervisor, struct plan *plan, int holder,
                   const char *scratch, struct error *err)
{
    if (!probing_make_folder(&probing->outside, scratch, err))
        return false;
    const char *visible = probing_is_covered(plan, probing->outside) ? "/tmp" : scratch;
    if (!probing_make_folder(&probing->shown, visible, err) ||
        (probing->trial && !probing_plan_trial(probing, plan, visible, err)))
        return false;
    const struct probe_site site = {
        .outside = probing->outside, .shown = probing->shown, .overlaid = probing->overlaid, .plan = plan};
    strings_add(&plan->arguments, PLAN_HELPER_INSIDE);
    strings_add(&plan->arguments, "attempt");
    for (size_t i = 0; i < PROBE_COUNT; i++) {
        if (!probes[i].prepare(&probing->targets[i], &site, err))
            return false;
        strings_add(&plan->arguments, probing->targets[i].address);
    }
    const struct supervision supervision = {.plan = plan,
                                            .holder = holder,
                                            .timeout_ms = TIMEOUT_MS,
                                            .handlers = {.output = probing_on_output, .ended = probing_on_ended},
                                            .context = probing};
    return supervisor_start(supervisor, &supervision, err) != NULL;
}
