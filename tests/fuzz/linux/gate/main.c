/* libFuzzer's entry points, for the targets that play against the gate. */
#include "mutate.h"
#include "trial.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A target whose seeds have fallen behind the protocol would pass every run, and test nothing. So each lists what its
 * seeds must reach; a request's name stands for a reply that says `ok`. */
static const struct target {
    const char *name;
    void (*run)(struct view input);
    size_t lines; /* the most in an input that the mutator makes */
    const char *milestones;
} targets[] = {
    {"requests", fuzz_requests, 30,
     "read list search change execute job git_status git_diff git_log plan question instructions mention skills "
     "skill_offer skill fetch model queued "
     "mcp_tools mcp_call policy_violation approval landed undone launched job_launched published redirected "
     "draft_change draft_landed draft_drop"},
    {"workers", fuzz_requests, 12, "tree launcher net mcp records catalog probe killed"},
    {"model", fuzz_model, 1, "chat responses messages refused"},
};

static const struct target *target;
static struct strings unreached;

void milestone(const char *name)
{
    for (size_t i = unreached.count; i-- > 0;)
        if (string_equal(unreached.items[i], name))
            strings_remove(&unreached, i);
}

static void print_unreached(void)
{
    for (size_t i = 0; i < unreached.count; i++)
        (void)fprintf(stderr, "No input reached: %s\n", unreached.items[i]);
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count, (void)arguments;
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (string_equal(getenv("HOLDFAST_FUZZ_TARGET"), targets[i].name))
            target = &targets[i];
    if (!target) {
        (void)fputs("Set HOLDFAST_FUZZ_TARGET to the name of a folder in tests/fuzz/linux/gate/seeds.\n", stderr);
        _Exit(STATUS_USAGE);
    }
    struct view names = view_of(target->milestones);
    for (struct view name; view_split(&names, ' ', &name);)
        strings_take(&unreached, view_copy(name));
    AUTO_FREE char *seeds = string_format("%s/%s", SEEDS_FOLDER, target->name);
    mutate_learn(seeds, target->lines);
    return atexit(print_unreached);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target->run((struct view){(const char *)data, size});
    return 0;
}
