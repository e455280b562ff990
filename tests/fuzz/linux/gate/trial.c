#include "trial.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/proto/options_write.h"
#include "processes.h"

__typeof__(poll) __wrap_poll, __real_poll;

struct trial trial;

/* The index of the setting's value among `names`, or else `usual`. */
static int chosen(const char *setting, const char *const *names, int usual)
{
    for (int i = 0; names[i]; i++)
        if (json_is(trial.setting, setting, names[i]))
            return i;
    return usual;
}

/* While the gate waits, the workers and the players run. */
int __wrap_poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
    /* A pause for the clock that stamps files, which is the real one. */
    if (count == 0)
        return __real_poll(fds, count, timeout_ms);
    if (processes_current())
        return processes_poll(fds, count, timeout_ms);
    int64_t due_ms = timeout_ms < 0 ? INT64_MAX : clock_steady_ms() + timeout_ms;
    record_catch_up();
    for (;;) {
        bool moved = processes_run_round();
        bool due = __real_poll(fds, count, 0) != 0 || clock_steady_ms() >= due_ms;
        players_take_turn(moved || due);
        if (due)
            return __real_poll(fds, count, 0);
    }
}

/* The gate has closed every channel, and no worker may outlive that. */
static void await_workers(void)
{
    enum { MAX_ROUNDS = 1000 };
    for (int round = 0; round < MAX_ROUNDS && processes_count() > 0; round++)
        processes_run_round();
    const bool every_worker_ends = processes_count() == 0;
    REQUIRE(every_worker_ends);
}

static void play(struct view script)
{
    bool headless = json_true(trial.setting, "headless");
    trial.api = (enum api)chosen("api", api_names, API_CHAT);
    const struct options options = {.command = headless ? COMMAND_RUN : COMMAND_INTERACTIVE,
                                    .name = "run",
                                    .folder = trial.project,
                                    .base_url = "https://" ENDPOINT_HOST "/v1",
                                    .model = MODEL_ID,
                                    .api = api_names[trial.api],
                                    .mode = mode_names[chosen("mode", mode_names, MODE_REVIEW)],
                                    .max_turns = json_true(trial.setting, "budget") ? 2 : 0};
    strings_add(&trial.person.modes, options.mode);
    AUTO_STRINGS struct strings arguments = {0};
    options_write(&arguments, &options);
    struct gate_parts parts = {.options = &options, .arguments = &arguments};
    players_open(&parts, script);
    struct gate_outcome outcome = gate_run(&parts);
    record_catch_up();
    if (!trial.record.started)
        fuzz_fail(outcome.failure.message, __FILE__, __LINE__);
    await_workers();
    players_close();
}

static size_t count_descriptors(void)
{
    AUTO_STRINGS struct strings names = {0};
    REQUIRE(folder_list(&names, "/proc/self/fd", NULL));
    return names.count;
}

void fuzz_requests(struct view input)
{
    isolation_enter();
    size_t descriptors = count_descriptors();
    struct view script = input;
    AUTO_JSON cJSON *setting = NULL;
    if (!json_parse_object(&setting, take_line(&script), NULL))
        json_free_variable(&setting);
    trial = (struct trial){.setting = setting};
    scene_build(input);
    play(script);
    scene_remove();

    record_free();
    lies_forget();
    strings_free(&trial.person.approved);
    strings_free(&trial.person.modes);
    strings_free(&trial.person.commands);
    REQUIRE(count_descriptors() == descriptors);
}
