/* The real backend on a scratch workspace. What `holdfast exec` can reach is tested in e2e/test_sandbox.py. */
#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/loop.h"
#include "core/store/policy/parse.h"
#include "sandbox/launch/backend.h"
#include "sandbox/launch/refusing.h"
#include "sandbox/plan/route.h"
#include "sandbox/tree/masks/listing.h"
#include "sandbox/tree/workspace/change.h"
#include "support/check.h"
#include "support/launching.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATIENCE_MS = 30000 };

struct world {
    char *folder;
    char *workspace;
    char *scratch;
    char *caches;
    struct policy *policy;
    struct path_rules rules;
    struct layout layout;
    struct sandbox_setup setup;
    const struct sandbox_ops *backend;
    struct sandbox *sandbox;
    struct scans *scans;
    int64_t launches;
};

enum { HOST_PORT = 5432 };

struct run {
    struct world *world;
    int64_t number;
    struct process *process;
    struct buf output;
    struct buf changes;
    struct buf attempts;
    int listeners[2]; /* the proxy's, and the one for a host port; 0 for none */
    struct ending ending;
    bool ended;
};

struct round {
    struct probe_result results[8];
    size_t count;
    struct error failure;
    bool ended;
};

static char *make_folder(const char *parent, const char *name)
{
    char *path = route_join(parent, name);
    assert_true(folder_create(path, NULL));
    return path;
}

static void reopen(struct world *world, const struct sandbox_ops *backend)
{
    if (world->backend)
        world->backend->close(world->sandbox);
    world->backend = backend;
    world->sandbox = backend->open(&world->setup);
}

static int set_up(void **state)
{
    struct world *world = *state = memory_new(1, sizeof *world);
    world->folder = scratch_new();
    world->workspace = make_folder(world->folder, "project");
    world->scratch = make_folder(world->folder, "scratch");
    world->caches = make_folder(world->folder, "caches");
    AUTO_FREE char *home = make_folder(world->folder, "home");
    setenv("HOME", home, 1);
    setenv("PATH", "/usr/local/bin:/usr/bin:/bin", 1);
    unsetenv("XDG_CONFIG_HOME");
    scratch_write(home, ".gitconfig", VIEW("[user]\nname = Test\nemail = test@example.invalid\n"));

    struct error err;
    const struct layer_source layer = {"user", "policy.json", "",
                                       VIEW("{\"paths\": {\"deny\": [\"app/*.key\"], \"readOnly\": [\"LICENSE\"]}}")};
    world->rules.policy = world->policy = policy_new();
    assert_ok(policy_add_layer(world->policy, &layer, &err), &err);
    world->layout = (struct layout){.roots = {{world->workspace, "", open(world->workspace, O_RDONLY | O_CLOEXEC), 0}},
                                    .root_count = 1,
                                    .start = ""};
    world->setup = (struct sandbox_setup){
        .layout = &world->layout, .helpers = HELPERS_FOLDER, .scratch = world->scratch, .caches = world->caches};
    assert_ok(loop_open(&world->setup.loop, &err), &err);
    world->scans = scans_new(NULL, &world->layout, &world->rules);
    reopen(world, sandbox_backend);
    return 0;
}

static int tear_down(void **state)
{
    struct world *world = *state;
    world->backend->close(world->sandbox);
    scans_free(world->scans);
    loop_close(world->setup.loop);
    fd_close(&world->layout.roots[0].fd);
    policy_free(world->policy);
    scratch_remove(&world->folder);
    free(world->workspace);
    free(world->scratch);
    free(world->caches);
    free(world);
    return 0;
}

static void on_output(void *context, int stream, struct view bytes)
{
    struct run *run = context;
    buf_append(&run->output, bytes);
}

static void on_ended(void *context, struct ending *ending)
{
    struct run *run = context;
    AUTO_CHANGES struct changes changes = {0};
    assert_true(scans_changes(run->world->scans, run->number, &changes, NULL));
    for (size_t i = 0; i < changes.count; i++) {
        const struct change *change = &changes.items[i];
        const char *sign = change->before.kind == NODE_ABSENT ? "+" : "~";
        buf_format(&run->changes, "%s%s ", change->after.kind == NODE_ABSENT ? "-" : sign, change->place.name);
    }
    run->ending = *ending;
    run->ended = true;
}

static void on_listening(void *context, int fd, uint16_t host_port)
{
    struct run *run = context;
    assert_true(host_port == 0 || host_port == HOST_PORT);
    run->listeners[host_port != 0] = fd;
}

static void on_attempted(void *context, const char *address, uint16_t port)
{
    struct run *run = context;
    buf_format(&run->attempts, "%s %u;", address, port);
}

static void run_free(struct run *run)
{
    for (size_t i = 0; i < COUNT_OF(run->listeners); i++)
        if (run->listeners[i])
            fd_close(&run->listeners[i]);
    buf_free(&run->attempts);
    buf_free(&run->output);
    buf_free(&run->changes);
}

#define AUTO_RUN CLEANUP(run_free)

static const struct process_handlers handlers = {
    .output = on_output, .ended = on_ended, .listening = on_listening, .attempted = on_attempted};

static void start(struct world *world, struct run *run, struct launch launch)
{
    struct error err;
    const struct launch_request command = {.launch = &launch, .handlers = handlers, .context = run};
    run->world = world;
    run->number = ++world->launches;
    run->process = launching_start(world->scans, run->number, &world->setup, world->sandbox, command, &err);
    assert_ok(run->process != NULL, &err);
}

/* With NULL, waits for the end. */
static void wait_for(struct world *world, struct run *run, const char *text)
{
    while (!run->ended && !(text && strstr(buf_string(&run->output), text)))
        loop_turn(world->setup.loop);
    if (text)
        assert_contains(buf_string(&run->output), text);
}

static struct run run_launch(struct world *world, struct launch launch)
{
    struct run run = {0};
    start(world, &run, launch);
    wait_for(world, &run, NULL);
    assert_ok(run.ending.outcome != OUTCOME_NOT_RUN, &run.ending.failure);
    return run;
}

static void expect_output(struct world *world, struct launch launch, const char *expected)
{
    AUTO_RUN struct run run = run_launch(world, launch);
    assert_string_equal(buf_string(&run.output), expected);
}

static struct launch direct(const char *command)
{
    return (struct launch){.command = command, .access = ACCESS_DIRECT};
}

static bool exists(const struct world *world, const char *name)
{
    return faccessat(world->layout.roots[0].fd, name, F_OK, 0) == 0;
}

static void on_probed(void *context, const struct probe_result *results, size_t count, const struct error *failure)
{
    struct round *round = context;
    *round = (struct round){.count = count, .failure = failure ? *failure : (struct error){0}, .ended = true};
    assert_true(count <= COUNT_OF(round->results));
    memcpy(round->results, results, count * sizeof *results);
}

static struct round probe(struct world *world)
{
    struct round round = {0};
    world->backend->probe(world->sandbox, on_probed, &round);
    assert_false(round.ended);
    while (!round.ended)
        loop_turn(world->setup.loop);
    return round;
}

static void use_bwrap(struct world *world, const char *script)
{
    AUTO_FREE char *program = route_join(world->folder, "bin/bwrap");
    AUTO_FREE char *path = string_format("%s/bin:/usr/bin:/bin", world->folder);
    scratch_write(world->folder, "bin/bwrap", view_of(script));
    assert_int_equal(chmod(program, 0755), 0);
    setenv("PATH", path, 1);
    reopen(world, sandbox_backend);
}

static void probes_are_refused_and_their_controls_pass(void **state)
{
    struct round round = probe(*state);
    assert_string_equal(round.failure.message, "");
    assert_string_equal(round.results[0].boundary, "shell_network");
    assert_string_equal(round.results[1].boundary, "shell_files");
    for (size_t i = 0; i < round.count; i++)
        assert_true(round.results[i].refused && round.results[i].control_passed);
}

static void the_file_probe_notices_a_leaky_sandbox(void **state)
{
    struct world *world = *state;
    AUTO_FREE char *script = string_format("#!/bin/bash\nexec /usr/bin/bwrap \"${@:1:$#-3}\" --bind '%s' '%s' "
                                           "\"${@: -3}\"\n",
                                           world->scratch, world->scratch);
    use_bwrap(world, script);
    struct round round = probe(world);
    assert_string_equal(round.failure.message, "");
    assert_true(round.results[0].refused);
    assert_false(round.results[1].refused);
}

static void the_refusing_backend_runs_nothing(void **state)
{
    struct world *world = *state;
    reopen(world, &sandbox_refusing);
    struct error err;
    const struct launch launch = direct("touch ran");
    assert_null(world->backend->launch(world->sandbox, &(struct launch_request){.launch = &launch}, &err));
    assert_int_equal(err.kind, ERROR_NO_SANDBOX);
    struct round round = probe(world);
    assert_int_equal(round.failure.kind, ERROR_NO_SANDBOX);
    assert_contains(round.failure.message, "no sandbox for this operating system, so it runs no commands. Use Linux");
    assert_false(round.results[0].refused || exists(world, "ran"));

    reopen(world, sandbox_backend);
    expect_output(world, launch, "");
    assert_true(exists(world, "ran"));
}

static void a_failed_set_up_is_told_from_a_failed_command(void **state)
{
    struct world *world = *state;
    AUTO_RUN struct run own = run_launch(world, direct("echo 'bwrap: no' >&2; exit 1"));
    assert_int_equal(own.ending.outcome, OUTCOME_EXITED);
    assert_int_equal(own.ending.exit_code, 1);

    use_bwrap(world, "#!/bin/sh\necho 'bwrap: no' >&2; exit 1\n");
    AUTO_RUN struct run run = {0};
    start(world, &run, direct("true"));
    wait_for(world, &run, NULL);
    assert_int_equal(run.ending.outcome, OUTCOME_NOT_RUN);
    assert_contains(run.ending.failure.message, "bwrap: no");
    assert_int_equal(run.output.len, 0);
}

/* A lock lasts exactly as long as the last process that holds it. */
#define LINGERING "exec 9>lock; flock 9; trap '' TERM HUP; setsid sleep 100 & echo locked; "

static bool is_locked(const struct world *world)
{
    AUTO_FD int fd = openat(world->layout.roots[0].fd, "lock", O_RDONLY | O_CLOEXEC);
    assert_true(fd >= 0);
    return flock(fd, LOCK_EX | LOCK_NB) != 0;
}

static void no_process_outlives_a_stop_or_a_close(void **state)
{
    struct world *world = *state;
    AUTO_RUN struct run stopped = {0};
    start(world, &stopped, direct(LINGERING "kill -STOP 1; sleep 100"));
    wait_for(world, &stopped, "locked");
    assert_true(is_locked(world));
    supervisor_stop(stopped.process);
    wait_for(world, &stopped, NULL);
    assert_int_equal(stopped.ending.outcome, OUTCOME_STOPPED);
    assert_false(is_locked(world));

    AUTO_RUN struct run closed = {0};
    start(world, &closed, direct(LINGERING "sleep 100"));
    wait_for(world, &closed, "locked");
    reopen(world, sandbox_backend);
    assert_false(is_locked(world) || closed.ended);
}

static void a_stop_ends_a_flood_that_nobody_reads(void **state)
{
    struct world *world = *state;
    int ends[2];
    assert_true(fd_pipe(ends, NULL));
    AUTO_FD int reading = ends[0];
    AUTO_FD int writing = ends[1];
    AUTO_RUN struct run run = {.world = world, .number = 1};
    const struct launch_request command = {.launch = &(struct launch){.command = "yes"},
                                           .streams = (const int[]){-1, writing, writing},
                                           .handlers = handlers,
                                           .context = &run};
    struct process *process = launching_start(world->scans, run.number, &world->setup, world->sandbox, command, NULL);
    assert_int_equal(poll(&(struct pollfd){.fd = reading, .events = POLLIN}, 1, PATIENCE_MS), 1);
    supervisor_stop(process);
    wait_for(world, &run, NULL);
    assert_int_equal(run.ending.outcome, OUTCOME_STOPPED);
    assert_int_equal(run.output.len, 0);
}

static bool launches_with_step(struct world *world, enum step_kind kind, const char *path, const char *value)
{
    AUTO_PLAN struct plan plan = {0};
    AUTO_BUF struct buf masks = {0};
    plan_add(&plan, kind, path, value);
    plan_encode_steps(&masks, &plan);
    const struct launch_request command = {
        .launch = &(struct launch){.command = "true"}, .masks = buf_view(&masks), .handlers = handlers};
    struct error err;
    return world->backend->launch(world->sandbox, &command, &err) != NULL;
}

static void a_scan_cannot_widen_a_sandbox(void **state)
{
    struct world *world = *state;
    AUTO_FREE char *climbing = route_join(world->workspace, "../caches");
    assert_false(launches_with_step(world, STEP_WRITE, world->workspace, world->workspace));
    assert_false(launches_with_step(world, STEP_READ, world->workspace, world->folder));
    assert_false(launches_with_step(world, STEP_PIN, world->caches, NULL));
    assert_false(launches_with_step(world, STEP_PIN, climbing, NULL));
    assert_false(launches_with_step(world, STEP_OVERLAY, world->workspace, world->caches));
    assert_true(launches_with_step(world, STEP_OVERLAY, world->workspace, world->scratch));
}

static void commands_of_one_run_share_a_loopback_and_runs_do_not(void **state)
{
    struct world *world = *state;
    AUTO_RUN struct run server = {0};
    start(world, &server,
          direct("python3 -c \"import socket, time; s = socket.create_server(('127.0.0.1', 0));"
                 "print(s.getsockname()[1], file=open('port', 'w'), flush=True); print('up', flush=True);"
                 "time.sleep(100)\""));
    wait_for(world, &server, "up");
    const struct launch client = direct("(: </dev/tcp/127.0.0.1/$(cat port)) 2>/dev/null; echo $?");
    expect_output(world, client, "0\n");

    struct world other = *world;
    other.sandbox = sandbox_backend->open(&world->setup);
    expect_output(&other, client, "1\n");
    sandbox_backend->close(other.sandbox);
    reopen(world, sandbox_backend);
}

static void changes_are_reported_even_with_times_set_back(void **state)
{
    struct world *world = *state;
    expect_output(world, direct("mkdir d e; touch d/gone e/same moded; echo a >edited; touch -d @1 edited"), "");
    AUTO_RUN struct run run = run_launch(world, direct("rm -r d; echo b >edited; touch -d @1 edited; chmod +x moded;"
                                                       "mkdir -p n/m dark; ln -s /etc n/m/link; chmod 0 dark"));
    /* Root can list any folder, and so sees that this one is empty. */
    AUTO_FREE char *expected = string_format("-d/gone %s~edited ~moded +n/m/link ", geteuid() ? "+dark " : "");
    assert_string_equal(buf_string(&run.changes), expected);
}

static void git_directories_are_writable_only_when_approved(void **state)
{
    struct world *world = *state;
    scratch_write(world->workspace, "app/a.key", VIEW("secret"));
    expect_output(world, direct("git init -q 2>/dev/null; touch file"), "");
    struct launch launch = direct("(git add -A && git commit -qm one) 2>/dev/null; git ls-files");
    expect_output(world, launch, "");
    launch.git_writable = true;
    expect_output(world, launch, "file\n");
    launch.command = "(echo x >>.git/config || touch .git/hooks/x || mv .git g) 2>/dev/null || git log --format=%an";
    expect_output(world, launch, "Test\n");
}

static void caches_last_only_when_asked(void **state)
{
    struct launch launch = {.command = "mkdir -p ~/.cache; echo x >>~/.cache/a; echo y >>~/b; cat ~/.cache/a ~/b"};
    expect_output(*state, launch, "x\ny\n");
    launch.keep_caches = true;
    expect_output(*state, launch, "x\ny\n");
    expect_output(*state, launch, "x\nx\ny\n");
}

static void masks_hold_and_follow_the_workspace(void **state)
{
    struct world *world = *state;
    scratch_write(world->workspace, "app/open.txt", VIEW("open\n"));
    scratch_write(world->workspace, "LICENSE", VIEW("terms\n"));
    const struct launch reader = direct("exec 2>/dev/null; chmod 700 app; cat app/* LICENSE");
    expect_output(world, reader, "open\nterms\n");
    scratch_write(world->workspace, "app/late.key", VIEW("secret\n"));
    expect_output(world, direct("exec 2>/dev/null; echo x >LICENSE; mv app b; chmod 0 app; cat b/*"), "");
    AUTO_RUN struct run dark = run_launch(world, reader);
    assert_null(strstr(buf_string(&dark.output), "secret"));
    assert_int_equal(fchmodat(world->layout.roots[0].fd, "app", 0700, 0), 0);
    expect_output(world, reader, "open\nterms\n");
}

/* Runs `script` in the workspace after the gate has made its checks, and before the helper starts. */
static void meddle_before_set_up(struct world *world, const char *script)
{
    AUTO_FREE char *text =
        string_format("#!/bin/sh\n[ $1 != enter ] || (cd %s && %s) || exit\nexec %s/holdfast-sandbox \"$@\"\n",
                      world->workspace, script, HELPERS_FOLDER);
    AUTO_FREE char *program = route_join(world->folder, "holdfast-sandbox");
    scratch_write(world->folder, "holdfast-sandbox", view_of(text));
    assert_int_equal(chmod(program, 0755), 0);
    static char *readable[] = {HELPERS_FOLDER, NULL};
    static const struct strings shown = {.items = readable, .count = 1};
    world->setup.helpers = world->folder;
    world->setup.readable = &shown;
    world->backend->close(world->sandbox);
    world->sandbox = world->backend->open(&world->setup);
}

static void expect_no_link_to_be_followed(struct world *world)
{
    AUTO_RUN struct run run = {0};
    scratch_write(world->folder, "elsewhere/file", VIEW(""));
    meddle_before_set_up(world, "true");
    expect_output(world, direct("echo x >made"), "");
    assert_true(exists(world, "made"));
    meddle_before_set_up(world, "w=$PWD && cd .. && mv $w moved && ln -s elsewhere $w");
    start(world, &run, direct("echo x >planted"));
    wait_for(world, &run, NULL);
    AUTO_FREE char *planted = route_join(world->folder, "elsewhere/planted");
    AUTO_FREE char *moved = route_join(world->folder, "moved/made");
    assert_int_equal(access(moved, F_OK), 0);
    assert_int_not_equal(access(planted, F_OK), 0);
}

static void a_workspace_swapped_for_a_link_opens_nothing(void **state)
{
    expect_no_link_to_be_followed(*state);
}

static void nor_does_it_in_the_reduced_tier(void **state)
{
    struct world *world = *state;
    world->setup.reduced = true;
    reopen(world, sandbox_backend);
    expect_no_link_to_be_followed(*state);
}

static void a_toolchain_that_is_removed_stops_no_command(void **state)
{
    struct world *world = *state;
    AUTO_FREE char *tools = make_folder(world->folder, "tools");
    AUTO_FREE char *path = string_format("%s:/usr/bin:/bin", tools);
    AUTO_FREE char *look = string_format("test -d %s; echo $?", tools);
    setenv("PATH", path, 1);
    expect_output(world, direct(look), "0\n");
    assert_int_equal(rmdir(tools), 0);
    expect_output(world, direct(look), "1\n");
}

static void only_changed_folders_are_read_again(void **state)
{
    struct world *world = *state;
    scratch_write(world->workspace, "a/b/one", VIEW(""));
    scratch_write(world->workspace, "c/two", VIEW(""));
    CLEANUP(listing_free) struct listing listing = {0};
    int64_t deadline = clock_steady_ms() + PATIENCE_MS;
    do
        assert_true(listing_refresh(&listing, &world->layout, &world->rules, REFRESH_NAMES, NULL));
    while (listing.folders_read && clock_steady_ms() < deadline && poll(NULL, 0, 10) == 0);
    assert_int_equal(listing.folders_read, 0);
    scratch_write(world->workspace, "a/b/.env", VIEW(""));
    assert_true(listing_refresh(&listing, &world->layout, &world->rules, REFRESH_NAMES, NULL));
    assert_int_equal(listing.folders_read, 1);
    assert_int_equal(listing.roots[0].children[0].children[0].children[0].class, PATH_HIDDEN);
}

/* Stands in for a system that lets bwrap alone make namespaces: the holder uses unshare, and bwrap uses clone. */
static int refuse_the_holder(void **state)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int failure = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(unshare), 1,
                                   SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_NEWNET, CLONE_NEWNET));
    failure = failure || seccomp_load(filter);
    seccomp_release(filter);
    return failure;
}

static void the_network_probe_notices_a_shared_network(void **state)
{
    use_bwrap(*state, "#!/bin/sh\nfor a; do shift; [ \"$a\" = --unshare-net ] || set -- \"$@\" \"$a\"; done\n"
                      "exec /usr/bin/bwrap \"$@\"\n");
    struct round round = probe(*state);
    assert_string_equal(round.failure.message, "");
    assert_false(round.results[0].refused);
    assert_true(round.results[1].refused);
}

static void refused_namespaces_get_their_own_remedy(void **state)
{
    use_bwrap(*state, "#!/bin/sh\nexit 1\n");
    struct round round = probe(*state);
    assert_contains(round.failure.message, "user namespaces");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static void expect_greeting(int listener, const char *expected)
{
    char bytes[16] = {0};
    AUTO_FD int connection = accept(listener, NULL, NULL);
    assert_true(connection >= 0 && read(connection, bytes, sizeof bytes - 1) > 0);
    assert_string_equal(bytes, expected);
}

static void the_gate_gets_the_listeners_that_a_command_reaches(void **state)
{
    const uint16_t ports[] = {HOST_PORT};
    struct launch launch = {.proxy = true, .host_ports = ports, .host_port_count = 1};
    launch.command = "printf proxy >/dev/tcp/127.0.0.1/${https_proxy##*:}; printf port >/dev/tcp/127.0.0.1/5432; "
                     "echo $NO_PROXY";
    AUTO_RUN struct run first = run_launch(*state, launch);
    assert_contains(buf_string(&first.output), "localhost,127.0.0.1");
    expect_greeting(first.listeners[0], "proxy");
    expect_greeting(first.listeners[1], "port");

    launch.command = "true";
    AUTO_RUN struct run second = run_launch(*state, launch);
    assert_true(second.listeners[0] && second.listeners[1]);
    AUTO_RUN struct run without = run_launch(*state, (struct launch){.command = "env | grep -ic proxy"});
    assert_string_equal(buf_string(&without.output), "0\n");
    assert_false(without.listeners[0] || without.listeners[1]);
}

static void direct_connections_are_reported_once_each_unless_to_loopback(void **state)
{
    /* Nothing is tried unless loopback is the only interface. The addresses are those kept for documentation. */
    const char *command = "[ \"$(sed -n 's/ *\\(.*\\): .*/\\1/p' /proc/net/dev)\" = lo ] || exit 9; "
                          "for host in 127.0.0.1 192.0.2.1 ::1 192.0.2.1 2001:db8::1 ::ffff:127.0.0.1; do "
                          "(: >/dev/tcp/$host/81) 2>/dev/null && echo reached; done; exit 0";
    AUTO_RUN struct run run = run_launch(*state, (struct launch){.command = command});
    if (run.ending.exit_code == 9)
        skip();
    assert_string_equal(buf_string(&run.output), "");
    assert_string_equal(buf_string(&run.attempts), "192.0.2.1 81;2001:db8::1 81;");
}

int main(void)
{
    const struct CMUnitTest with_holder[] = {
        TEST(probes_are_refused_and_their_controls_pass),
        TEST(the_file_probe_notices_a_leaky_sandbox),
        TEST(the_refusing_backend_runs_nothing),
        TEST(a_failed_set_up_is_told_from_a_failed_command),
        TEST(no_process_outlives_a_stop_or_a_close),
        TEST(a_stop_ends_a_flood_that_nobody_reads),
        TEST(a_scan_cannot_widen_a_sandbox),
        TEST(commands_of_one_run_share_a_loopback_and_runs_do_not),
        TEST(changes_are_reported_even_with_times_set_back),
        TEST(git_directories_are_writable_only_when_approved),
        TEST(caches_last_only_when_asked),
        TEST(masks_hold_and_follow_the_workspace),
        TEST(a_workspace_swapped_for_a_link_opens_nothing),
        TEST(nor_does_it_in_the_reduced_tier),
        TEST(a_toolchain_that_is_removed_stops_no_command),
        TEST(only_changed_folders_are_read_again),
    };
    const struct CMUnitTest without_holder[] = {
        TEST(probes_are_refused_and_their_controls_pass),
        TEST(the_network_probe_notices_a_shared_network),
        TEST(refused_namespaces_get_their_own_remedy),
        TEST(git_directories_are_writable_only_when_approved),
        TEST(masks_hold_and_follow_the_workspace),
        TEST(a_toolchain_that_is_removed_stops_no_command),
        TEST(the_gate_gets_the_listeners_that_a_command_reaches),
        TEST(direct_connections_are_reported_once_each_unless_to_loopback),
    };
    int failed = cmocka_run_group_tests(with_holder, NULL, NULL);
    return failed + cmocka_run_group_tests(without_holder, refuse_the_holder, NULL);
}
