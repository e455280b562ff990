/* Times a transactional `true` within a run, from launch until its layer is gone, in turn with bare bwrap: in an empty
 * workspace, and in one of 100,000 files under deny globs. Exits with 1 if a target is missed. */
#include "core/os/file.h"
#include "core/os/loop.h"
#include "core/store/policy/parse.h"
#include "sandbox/launch/backend.h"
#include "sandbox/plan/route.h"
#include "sandbox/tree/harvest/harvest.h"
#include "sandbox/tree/workspace/change.h"
#include "support/launching.h"
#include "support/site.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 60, FILES = 100000, FILES_PER_FOLDER = 20, FOLDERS_PER_PARENT = 50, FILES_PER_SECRET = 2000 };
#define MAX_RATIO 2.5
#define MAX_EXTRA_MS 60.0

struct subject {
    struct site *site;
    char *scratch;
    struct sandbox_setup setup;
    struct sandbox *sandbox;
    struct scans *scans;
    bool ended;
    double samples[ROUNDS];
};

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    (void)fprintf(stderr, "a time would mean nothing: %s\n", what);
    exit(2);
}

static void fill(const char *work, int files)
{
    for (int number = 0; number < files; number++) {
        int folder = number / FILES_PER_FOLDER;
        AUTO_FREE char *parent = string_format("%s/part%d/folder%d", work, folder / FOLDERS_PER_PARENT, folder);
        AUTO_FREE char *path =
            string_format("%s/file%d.%s", parent, number, number % FILES_PER_SECRET ? "c" : "secret");
        require(number % FILES_PER_FOLDER || folder_create(parent, NULL), parent);
        AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
        require(fd >= 0, path);
    }
}

static void subject_open(struct subject *subject, struct loop *loop, int files)
{
    void *state = NULL;
    site_set_up(&state);
    struct site *site = subject->site = state;
    const struct layer_source layer = {
        "flag", "bench.json", "", VIEW("{\"paths\": {\"deny\": [\"**/*.secret\", \"**/private/**\", \"*.tfstate\"]}}")};
    subject->scratch = route_join(site->top, "scratch");
    require(policy_add_layer(site->policy, &layer, &site->err) && folder_create(subject->scratch, &site->err),
            site->err.message);
    fill(site->work, files);
    subject->setup = (struct sandbox_setup){.loop = loop,
                                            .layout = site_reopen(site, "work"),
                                            .helpers = HELPERS_FOLDER,
                                            .scratch = subject->scratch,
                                            .caches = subject->scratch};
    subject->scans = scans_new(NULL, subject->setup.layout, &site->rules);
    subject->sandbox = sandbox_backend->open(&subject->setup);
}

static void subject_close(struct subject *subject)
{
    void *state = subject->site;
    sandbox_backend->close(subject->sandbox);
    scans_free(subject->scans);
    free(subject->scratch);
    site_tear_down(&state);
}

static void on_output(void *context, int stream, struct view bytes)
{
    require(false, "the command printed something");
}

static void on_ended(void *context, struct ending *ending)
{
    require(ending->outcome == OUTCOME_EXITED && ending->exit_code == 0, ending->failure.message);
    struct subject *subject = context;
    struct harvested harvested = {0};
    harvest_overlay(&harvested, scans_overlay(subject->scans, 1),
                    &(struct harvest_setup){.layout = subject->setup.layout, .hangup = -1});
    require(!harvested.unlandable.message[0], harvested.unlandable.message);
    changes_free(&harvested.changes);
    scans_release(subject->scans, 1);
    subject->ended = true;
}

static double time_transaction(struct subject *subject, const char *command)
{
    const struct launch launch = {.command = command, .access = ACCESS_OVERLAY, .keep_caches = true};
    const struct process_handlers handlers = {.output = on_output, .ended = on_ended};
    struct error err = {0};
    double start = now_ms();
    const struct launch_request started = {.launch = &launch, .handlers = handlers, .context = subject};
    require(launching_start(subject->scans, 1, &subject->setup, subject->sandbox, started, &err) != NULL, err.message);
    scans_remove_layers(subject->scans);
    for (subject->ended = false; !subject->ended;)
        loop_turn(subject->setup.loop);
    return now_ms() - start;
}

static double time_bare(void)
{
    char *const arguments[] = {"bwrap", "--unshare-all", "--ro-bind", "/",    "/", "--proc",
                               "/proc", "--dev",         "/dev",      "true", NULL};
    pid_t pid = 0;
    int status = 0;
    double start = now_ms();
    require(posix_spawnp(&pid, "bwrap", NULL, NULL, arguments, environ) == 0 && waitpid(pid, &status, 0) == pid &&
                !status,
            "bare bwrap failed");
    return now_ms() - start;
}

static int compare_times(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

static double median(double samples[ROUNDS])
{
    qsort(samples, ROUNDS, sizeof *samples, compare_times);
    return samples[ROUNDS / 2];
}

int main(void)
{
    struct loop *loop = NULL;
    struct subject small = {0};
    struct subject large = {0};
    double bare[ROUNDS];
    require(loop_open(&loop, NULL), "no loop");
    subject_open(&small, loop, 0);
    subject_open(&large, loop, FILES);
    time_transaction(&small, "true");
    double first = time_transaction(&large, "test ! -r part0/folder0/file0.secret -a -r part0/folder0/file1.c");
    for (int round = 0; round < ROUNDS; round++) {
        bare[round] = time_bare();
        small.samples[round] = time_transaction(&small, "true");
        large.samples[round] = time_transaction(&large, "true");
    }
    double ratio = median(small.samples) / median(bare);
    double extra = median(large.samples) - median(small.samples);
    printf("bare bwrap   %6.1f ms\n", median(bare));
    printf("transaction  %6.1f ms   %.2f times bare (target %.1f)\n", median(small.samples), ratio, MAX_RATIO);
    printf("%d files %6.1f ms   %.1f ms more (target %.0f), with %d masks; %.0f ms the first time\n", FILES,
           median(large.samples), extra, MAX_EXTRA_MS, FILES / FILES_PER_SECRET, first);
    subject_close(&small);
    subject_close(&large);
    loop_close(loop);
    return ratio > MAX_RATIO || extra >= MAX_EXTRA_MS;
}
