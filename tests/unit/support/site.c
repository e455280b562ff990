#include "support/site.h"

#include "core/os/process.h"
#include "core/store/policy/parse.h"
#include "sandbox/tree/workspace/resolve.h"
#include "sandbox/tree/workspace/roots.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>

int site_set_up(void **state)
{
    struct site *site = *state = memory_new(1, sizeof *site);
    umask(022);
    site->top = scratch_new();
    site->work = string_format("%s/work", site->top);
    scratch_write(site->top, "outside/file", VIEW("outside\n"));
    scratch_write(site->work, ".git/HEAD", VIEW("ref: refs/heads/main\n"));
    site->rules.policy = site->policy = policy_new();
    const struct layer_source layer = {"user", "policy.json", "", VIEW("{\"paths\": {\"deny\": [\"secrets/\"]}}")};
    assert_ok(policy_add_layer(site->policy, &layer, &site->err), &site->err);
    site_reopen(site, "work");
    return 0;
}

int site_tear_down(void **state)
{
    struct site *site = *state;
    workspace_close(site->workspace);
    policy_free(site->policy);
    scratch_remove(&site->top);
    free(site->work);
    free(site);
    return 0;
}

void site_run(const struct site *site, const char *script)
{
    AUTO_FREE char *line = string_format("cd \"$0\"; %s", script);
    AUTO_FREE char *path = string_format("PATH=%s", getenv("PATH"));
    char *const arguments[] = {"sh", "-ec", line, site->work, NULL};
    char *const environment[] = {path, "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", NULL};
    const struct spawn spawn = {.path = "/bin/sh",
                                .arguments = arguments,
                                .environment = environment,
                                .fds = (const int[]){-1, 1, 2},
                                .fd_count = 3,
                                .keep_terminal = true};
    struct error err = {0};
    pid_t child = 0;
    int status = 0;
    assert_ok(process_spawn(&child, &spawn, &err), &err);
    assert_int_equal(waitpid(child, &status, 0), child);
    if (status != 0)
        fail_msg("this failed: %s", script);
}

const struct layout *site_reopen(struct site *site, const char *folder)
{
    AUTO_FREE char *path = string_format("%s/%s", site->top, folder);
    workspace_close(site->workspace);
    assert_ok(workspace_open(&site->workspace, path, HELPERS_FOLDER, &site->err), &site->err);
    return workspace_layout(site->workspace);
}

struct place site_place(struct site *site, const char *path)
{
    struct place place = {0};
    assert_ok(workspace_resolve(site->workspace, &place, path, false, &site->err), &site->err);
    return place;
}
