#include "sandbox/probe/probing.h"

#include "core/os/file.h"
#include "core/os/loop.h"
#include "sandbox/launch/route.h"
#include "sandbox/probe/probes.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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
static void judge(struct probe_result *result, const struct probe *probe, const struct target *target,
                  struct view answer)
{
    uint64_t inside = 0;
    bool attempted = view_to_number(answer, &inside) && inside <= INT_MAX;
    bool arrived = probe->reached && probe->reached(target);
    int outside = probe->attempt(target->address);
    result->refused = attempted && inside != 0 && !arrived;
    result->control_passed = outside == 0 && (!probe->reached || probe->reached(target));
    const char *seen = attempted ? "it worked" : "no answer";
    (void)snprintf(result->detail, sizeof result->detail, "in the sandbox: %s; without it: %s",
                   result->refused ? strerror((int)inside) : seen, result->control_passed ? "it worked" : "it failed");
}

static void finish(struct probing *probing, bool ran)
{
    struct probe_result results[PROBE_COUNT];
    struct view answers = buf_view(&probing->answers);
    for (size_t i = 0; i < PROBE_COUNT; i++) {
        results[i] = (struct probe_result){
            .boundary = probes[i].boundary, .name = probes[i].name, .attempt = probes[i].words, .detail = "not tried"};
        struct view answer = {0};
        view_split(&answers, '\n', &answer);
        if (ran)
            judge(&results[i], &probes[i], &probing->targets[i], answer);
    }
    const struct probing ended = *probing;
    probing_free(probing);
    ended.done(ended.context, results, PROBE_COUNT, ran ? NULL : &ended.failure);
}

static void on_failed(void *context, int detail)
{
    (void)detail;
    struct probing *probing = context;
    probing->timer = NULL;
    finish(probing, false);
}

void probing_fail(struct probing *probing, const struct error *failure)
{
    probing->failure = *failure;
    probing->timer = loop_timer(probing->loop, 0, on_failed, probing);
}

static void on_output(void *context, int stream, struct view bytes)
{
    struct probing *probing = context;
    if (stream == STDOUT_FILENO)
        buf_append(&probing->answers, view_slice(bytes, 0, MAX_ANSWERS - probing->answers.len));
}

static void on_ended(void *context, struct ending *ending)
{
    struct probing *probing = context;
    probing->failure = ending->failure;
    finish(probing, ending->outcome != OUTCOME_NOT_RUN);
}

/* By its real path, since masks follow no link. */
static bool make_folder(char **path, const char *parent, struct error *err)
{
    AUTO_FREE char *real = realpath(parent, NULL);
    AUTO_FREE char *folder = real ? string_format("%s/holdfast-probe-XXXXXX", real) : NULL;
    if (!folder || !mkdtemp(folder))
        return error_errno(err, "cannot create a folder in %s", parent);
    *path = string_copy(folder);
    return true;
}

/* Holdfast's own folders are covered where the user made a parent readable, and nothing shows through a cover. */
static bool is_covered(const struct plan *plan, const char *path)
{
    for (size_t i = 0; i < plan->step_count; i++)
        if (plan->steps[i].kind == STEP_COVER_FOLDER && route_within(path, plan->steps[i].path))
            return true;
    return false;
}

bool probing_start(struct probing *probing, struct supervisor *supervisor, struct plan *plan, int holder,
                   const char *scratch, struct error *err)
{
    if (!make_folder(&probing->outside, scratch, err) ||
        !make_folder(&probing->shown, is_covered(plan, probing->outside) ? "/tmp" : scratch, err))
        return false;
    const struct probe_site site = {.outside = probing->outside, .shown = probing->shown, .plan = plan};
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
                                            .handlers = {.output = on_output, .ended = on_ended},
                                            .context = probing};
    return supervisor_start(supervisor, &supervision, err) != NULL;
}
