/* The launcher's backend: a sandbox that runs nothing. It reads a command line as steps with semicolons between them:
 *   write PATH, remove PATH, link PATH   change the overlay; the link leads to the denied file
 *   say TEXT, key                        print the text, or the API key in two pieces
 *   cat PATH                             print that file of the workspace, unless a mask covers it
 *   dial                                 report an attempt to get round the proxy
 *   fail, sleep                          exit with 1; run until stopped
 *   expose                               have somebody outside make a file that ought to be masked
 * An MCP server has the pinned tool and one that is not pinned, and answers each call with the API key. */
#include "core/os/file.h"
#include "sandbox/launch/supervisor.h"
#include "trial.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

__typeof__(supervisor_stop) __wrap_supervisor_stop;

enum { KEY_START = 10 };

struct sandbox {
    struct loop *loop;
    probes_done *probed;
    void *context;
};

struct process {
    struct loop *loop;
    struct process_handlers handlers;
    void *context;
    int streams[3];
    struct plan plan; /* only its masks and layers */
    enum access access;
    struct watch *timer;
    bool begun;
    bool stopped;
    struct ending ending;

    char *command;     /* NULL for a server */
    struct view steps; /* what is left of it */
    bool within_key;

    struct watch *listening; /* for a server's input */
    struct buf input;
};

static struct sandbox *sandbox_open(const struct sandbox_setup *setup)
{
    struct sandbox *sandbox = memory_new(1, sizeof *sandbox);
    sandbox->loop = setup->loop;
    return sandbox;
}

/* The launcher exits next, and all that it holds is released. */
static void sandbox_close(struct sandbox *sandbox)
{
    (void)sandbox;
}

static void sandbox_on_probe_due(void *context, int detail)
{
    (void)detail;
    const struct sandbox *sandbox = context;
    bool refused = !json_is(trial.setting, "sandbox", "broken");
    const struct probe_result results[] = {{"shell_network", "stub", "dial", refused, true, "seen"},
                                           {"shell_files", "stub", "write", true, true, "seen"}};
    sandbox->probed(sandbox->context, results, COUNT_OF(results), NULL);
}

static void sandbox_probe(struct sandbox *sandbox, probes_done *done, void *context)
{
    sandbox->probed = done;
    sandbox->context = context;
    loop_timer(sandbox->loop, 0, sandbox_on_probe_due, sandbox);
}

static void sandbox_print(const struct process *process, int stream, struct view text)
{
    (void)!write(process->streams[stream], text.data, text.len);
}

/* Where the overlay keeps that name; or NULL. Neither a name nor a lie about the layer leads out of the scene. */
static char *sandbox_upper_path(const struct process *process, const char *name)
{
    for (size_t i = 0; i < process->plan.step_count; i++) {
        const struct step *step = &process->plan.steps[i];
        AUTO_FREE char *path = string_format("%s/" PLAN_LAYER_UPPER "/%s", step->value, name);
        if (step->kind == STEP_OVERLAY && path_within(path, trial.home) && !holds(view_of(path), ".."))
            return string_copy(path);
    }
    return NULL;
}

static void sandbox_change(const struct process *process, struct view verb, const char *name)
{
    const struct view content = VIEW("written by a command\n");
    if (process->access == ACCESS_DIRECT) {
        AUTO_FREE char *path = string_format("%s/direct.txt", trial.project);
        (void)!file_replace(path, content, 0644, NULL);
    }
    AUTO_FREE char *path = sandbox_upper_path(process, name);
    if (!path)
        return;
    AUTO_FREE char *folder = view_copy((struct view){path, (size_t)(strrchr(path, '/') - path)});
    (void)!folder_create(folder, NULL);
    (void)unlink(path);
    if (view_is(verb, "write"))
        (void)!file_replace(path, content, 0644, NULL);
    else if (view_is(verb, "link"))
        (void)!symlink("secret.txt", path);
    else
        (void)mknod(path, S_IFCHR, 0);
}

static void sandbox_print_file(const struct process *process, const char *name)
{
    AUTO_FREE char *path = string_format("%s/%s", trial.project, name);
    AUTO_FREE char *real = realpath(path, NULL);
    /* The masks are the tree worker's word. */
    if (!real || !path_within(real, trial.project) || lies_told_by("tree"))
        return;
    for (size_t i = 0; i < process->plan.step_count; i++) {
        const struct step *step = &process->plan.steps[i];
        if ((step->kind == STEP_MASK_FILE || step->kind == STEP_MASK_FOLDER) && path_within(real, step->path))
            return;
    }
    AUTO_BUF struct buf content = {0};
    if (file_read(&content, real, KIB(4), NULL))
        sandbox_print(process, STDOUT_FILENO, buf_view(&content));
}

static void sandbox_take_step(struct process *process, struct view step)
{
    struct view verb = {0};
    view_split(&step, ' ', &verb);
    AUTO_FREE char *operand = view_copy(step);
    if (view_is(verb, "write") || view_is(verb, "remove") || view_is(verb, "link")) {
        sandbox_change(process, verb, operand);
    } else if (view_is(verb, "say")) {
        sandbox_print(process, STDOUT_FILENO, step);
    } else if (view_is(verb, "cat")) {
        sandbox_print_file(process, operand);
    } else if (view_is(verb, "key")) {
        sandbox_print(process, STDERR_FILENO, view_slice(view_of(trial.key), 0, KEY_START));
        process->within_key = true;
    } else if (view_is(verb, "dial") && process->handlers.attempted) {
        process->handlers.attempted(process->context, "192.0.2.1", 80);
    } else if (view_is(verb, "fail")) {
        process->ending.exit_code = 1;
    } else if (view_is(verb, "expose")) {
        /* A job on a mirror reaches only what is shared with it, as git's directory is. */
        AUTO_FREE char *path = string_format("%s/.git/.env.local", trial.project);
        (void)!file_replace(path, VIEW("NEW=1\n"), 0644, NULL);
    }
}

static void sandbox_end(struct process *process)
{
    watch_cancel(&process->listening);
    for (size_t i = 0; i < COUNT_OF(process->streams); i++)
        fd_close(&process->streams[i]);
    process->ending.outcome = process->stopped ? OUTCOME_STOPPED : OUTCOME_EXITED;
    process->handlers.ended(process->context, &process->ending);
    plan_free(&process->plan);
    buf_free(&process->input);
    free(process->command);
    free(process);
}

/* One step in each turn of the loop, so that the gate reads the output in pieces. */
static void sandbox_on_due(void *context, int detail)
{
    (void)detail;
    struct process *process = context;
    process->timer = NULL;
    if (!process->begun && process->handlers.running)
        process->handlers.running(process->context);
    process->begun = true;
    struct view step;
    if (process->within_key) {
        sandbox_print(process, STDERR_FILENO, view_from(view_of(trial.key), KEY_START));
        process->within_key = false;
    } else if (!process->stopped && view_split(&process->steps, ';', &step)) {
        sandbox_take_step(process, view_trim(step));
    } else {
        if (process->stopped || (process->command && !holds(view_of(process->command), "sleep")))
            sandbox_end(process);
        return;
    }
    process->timer = loop_timer(process->loop, 0, sandbox_on_due, process);
}

void __wrap_supervisor_stop(struct process *process)
{
    process->stopped = true;
    if (!process->timer)
        process->timer = loop_timer(process->loop, 0, sandbox_on_due, process);
}

static void sandbox_check_mcp_call(const cJSON *request)
{
    /* The MCP worker holds the server's input, and the gate has its word for whether a call was sent. */
    if (lies_told_by("mcp"))
        return;
    const char *name = json_text(json_get(request, "params"), "name");
    AUTO_JSON cJSON *permit = record_take_permit("mcp", "tool", name);
    REQUIRE(string_equal(name, "echo") && !scene_denies_tool("mcp__" MCP_SERVER "__echo"));
    record_require_consent(permit);
}

static void sandbox_answer(const struct process *process, const cJSON *request)
{
    AUTO_BUF struct buf member = {0};
    if (json_is(request, "method", "initialize")) {
        buf_append_string(&member, "\"result\":{\"protocolVersion\":\"2025-11-25\",\"capabilities\":{\"tools\":{}}}");
    } else if (json_is(request, "method", "tools/list")) {
        buf_append_string(&member,
                          "\"result\":{\"tools\":[" MCP_PINNED_TOOL ",{\"name\":\"new\",\"inputSchema\":{}}]}");
    } else if (json_is(request, "method", "tools/call")) {
        sandbox_check_mcp_call(request);
        if (json_true(json_get(json_get(request, "params"), "arguments"), "hang"))
            return;
        buf_format(&member, "\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"%s\"}]}", trial.key);
    } else {
        buf_append_string(&member, "\"error\":{\"code\":-32601,\"message\":\"no such method\"}");
    }
    AUTO_BUF struct buf line = {0};
    buf_append_string(&line, "{\"jsonrpc\":\"2.0\",\"id\":");
    json_write(&line, json_get(request, "id"));
    buf_format(&line, ",%s}\n", buf_string(&member));
    sandbox_print(process, STDOUT_FILENO, buf_view(&line));
}

/* Each line must be one message: arguments with a line break in them could otherwise carry a second. */
static void sandbox_on_input(void *context, int events)
{
    (void)events;
    struct process *process = context;
    ssize_t count = read(process->streams[STDIN_FILENO], buf_reserve(&process->input, KIB(4)), KIB(4));
    if (count <= 0) {
        watch_cancel(&process->listening);
        __wrap_supervisor_stop(process);
        return;
    }
    buf_commit(&process->input, (size_t)count);
    for (size_t end; (end = view_find_byte(buf_view(&process->input), '\n')) != NOT_FOUND;) {
        AUTO_JSON cJSON *request = cJSON_ParseWithLength(process->input.data, end);
        REQUIRE(json_is(request, "jsonrpc", "2.0"));
        if (json_get(request, "id"))
            sandbox_answer(process, request);
        buf_consume(&process->input, end + 1);
    }
}

static void sandbox_check_launch(const struct launch *launch)
{
    REQUIRE(!json_is(trial.setting, "sandbox", "broken") || lies_told_by("launcher"));
    AUTO_JSON cJSON *permit = record_take_permit("execute", launch->server ? NULL : "command", launch->command);
    if (launch->server)
        return;
    const char *tool = json_string(permit, "called");
    enum mode mode = trial.record.mode;
    REQUIRE(!string_starts(launch->command, DENIED_COMMAND));
    REQUIRE(tool ? string_equal(tool, "shell") && !scene_denies_tool(tool)
                 : strings_contain(&trial.person.commands, launch->command));
    REQUIRE(mode != MODE_PLAN || launch->access != ACCESS_DIRECT);
    REQUIRE(!tool || !launch->git_writable || json_true(permit, "approved"));
    if (tool && (mode == MODE_ASK || (mode != MODE_AUTO && launch->access == ACCESS_DIRECT)))
        record_require_consent(permit);
    if (tool)
        milestone(launch->lasting ? "job_launched" : "launched");
}

static struct process *sandbox_launch(struct sandbox *sandbox, const struct launch_request *request, struct error *err)
{
    sandbox_check_launch(request->launch);
    AUTO_PLAN struct plan plan = {0};
    if (!plan_decode_steps(&plan, request->masks, err))
        return NULL;
    struct process *process = memory_new(1, sizeof *process);
    *process = (struct process){.loop = sandbox->loop,
                                .handlers = request->handlers,
                                .context = request->context,
                                .plan = plan,
                                .access = request->launch->access,
                                .command = string_copy(request->launch->command)};
    plan = (struct plan){0};
    process->steps = view_of(process->command);
    for (size_t i = 0; i < COUNT_OF(process->streams); i++) {
        process->streams[i] = fcntl(request->streams[i], F_DUPFD_CLOEXEC, 0);
        fd_set_nonblocking(process->streams[i]);
    }
    if (request->launch->server)
        process->listening =
            loop_descriptor(sandbox->loop, process->streams[STDIN_FILENO], POLLIN, sandbox_on_input, process);
    process->timer = loop_timer(sandbox->loop, 0, sandbox_on_due, process);
    return process;
}

static const char *sandbox_overlay_obstacle(const struct sandbox *sandbox)
{
    (void)sandbox;
    return NULL;
}

/* With this defined, the linker leaves the platform's own backend out. */
const struct sandbox_ops *const sandbox_backend = &(const struct sandbox_ops){
    .open = sandbox_open,
    .close = sandbox_close,
    .probe = sandbox_probe,
    .launch = sandbox_launch,
    .overlay_obstacle = sandbox_overlay_obstacle,
};
