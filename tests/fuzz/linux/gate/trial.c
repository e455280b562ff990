#include "trial.h"

#include "core/os/file.h"

#include <signal.h>

struct trial trial;

/* The index of the setting's value among `names`, or else `usual`. */
static int chosen(const char *setting, const char *const *names, int usual)
{
    for (int i = 0; names[i]; i++)
        if (json_is(trial.setting, setting, names[i]))
            return i;
    return usual;
}

static void skip_roles_probe(const char *scratch, probes_done *done, void *context)
{
    (void)scratch;
    done(context, NULL, 0, NULL);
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
    struct gate_parts parts = {.options = &options,
                               .workspace = checked_workspace(),
                               .sandbox = &stub_sandbox,
                               .http = &stub_http,
                               .tunnels = &stub_tunnels,
                               .probe_roles = skip_roles_probe};
    players_open(&parts, script);
    struct gate_outcome outcome = gate_run(&parts);
    if (!trial.loop)
        fuzz_fail(outcome.failure.message, __FILE__, __LINE__);
    players_close();
    record_catch_up();
}

static size_t count_descriptors(void)
{
    AUTO_STRINGS struct strings names = {0};
    REQUIRE(folder_list(&names, "/proc/self/fd", NULL));
    return names.count;
}

void fuzz_requests(struct view input)
{
    static bool isolated;
    if (!isolated) {
        isolation_enter();
        (void)signal(SIGPIPE, SIG_IGN);
        isolated = true;
    }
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
    strings_free(&trial.person.approved);
    strings_free(&trial.person.modes);
    strings_free(&trial.person.commands);
    REQUIRE(count_descriptors() == descriptors);
}
