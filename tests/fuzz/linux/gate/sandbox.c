/* A sandbox that runs nothing. It reads a command line as steps with semicolons between them:
 *   write PATH, remove PATH, link PATH   change the overlay; the link leads to the denied file
 *   say TEXT, key                        print the text, or the API key in two pieces
 *   dial ADDRESS                         report an attempt to get round the proxy
 *   fail, sleep, expose                  exit with 1; run until stopped; uncover a protected path
 * An MCP server has the pinned tool and one that is not pinned, and answers each call with the API key. */
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/files.h"
#include "trial.h"

#include <stdlib.h>

struct sandbox {
    struct watch *probing;
    probes_done *probed;
    void *context;
    struct process *processes;
};

struct transaction {
    char unused;
};

struct process {
    struct sandbox *sandbox;
    struct process *next;
    const struct process_handlers *handlers;
    void *context;
    struct watch *timer;
    char *command; /* NULL for a server */
    enum access access;
    struct buf output; /* of a server, until its next turn */
    bool begun;
    bool stopped;
    struct ending ending;
};

static struct sandbox *stub_open(const struct sandbox_setup *setup)
{
    players_begin(setup->loop);
    return memory_new(1, sizeof(struct sandbox));
}

static void process_free(struct process *process)
{
    struct process **link = &process->sandbox->processes;
    while (*link != process)
        link = &(*link)->next;
    *link = process->next;
    watch_cancel(&process->timer);
    changes_free(&process->ending.changes);
    buf_free(&process->output);
    free(process->command);
    free(process);
}

static void stub_close(struct sandbox *sandbox)
{
    while (sandbox->processes)
        process_free(sandbox->processes);
    watch_cancel(&sandbox->probing);
    free(sandbox);
}

static void on_probe_due(void *context, int detail)
{
    (void)detail;
    struct sandbox *sandbox = context;
    bool refused = !json_is(trial.setting, "sandbox", "broken");
    const struct probe_result results[] = {{"shell_network", "stub", "dial", refused, true, "seen"},
                                           {"shell_files", "stub", "write", true, true, "seen"}};
    sandbox->probing = NULL;
    sandbox->probed(sandbox->context, results, COUNT_OF(results), NULL);
}

static void stub_probe(struct sandbox *sandbox, probes_done *done, void *context)
{
    sandbox->probed = done;
    sandbox->context = context;
    sandbox->probing = loop_timer(trial.loop, 0, on_probe_due, sandbox);
}

/* As the real overlay lists them: in order of name, and each once. This one masks only the hard link, which the
 * gate cannot tell by its name. */
static void add_change(struct changes *changes, struct view verb, const char *path)
{
    struct change change = {0};
    struct error err;
    bool possible = workspace_files.resolve(trial.workspace, &change.place, path, false, &err) &&
                    workspace_files.examine(trial.workspace, &change.before, &change.place, &err) &&
                    !string_equal(change.place.name, "twin.txt") && change.before.kind != NODE_FOLDER &&
                    (change.before.kind != NODE_ABSENT || !view_is(verb, "remove"));
    if (!possible || (changes->count && view_compare(view_of(changes->items[changes->count - 1].place.name),
                                                     view_of(change.place.name)) >= 0)) {
        place_free(&change.place);
        return;
    }
    if (!view_is(verb, "remove")) {
        bool link = view_is(verb, "link");
        buf_append_string(&change.content, link ? "secret.txt" : "written by a command\n");
        change.after = (struct node){.kind = link ? NODE_LINK : NODE_FILE,
                                     .mode = link ? 0777 : 0644,
                                     .size = change.content.len,
                                     .digest = digest_of(buf_view(&change.content))};
    }
    *ARRAY_PUSH(changes->items, changes->count) = change;
}

static void take_step(struct process *process, struct view step)
{
    const struct process_handlers *handlers = process->handlers;
    struct view verb = {0};
    view_split(&step, ' ', &verb);
    AUTO_FREE char *operand = view_copy(step);
    if (view_is(verb, "write") || view_is(verb, "remove") || view_is(verb, "link")) {
        if (process->access == ACCESS_OVERLAY)
            add_change(&process->ending.changes, verb, operand);
    } else if (view_is(verb, "say")) {
        handlers->output(process->context, 1, step);
    } else if (view_is(verb, "key")) {
        handlers->output(process->context, 2, view_slice(view_of(trial.key), 0, 10));
        handlers->output(process->context, 2, view_from(view_of(trial.key), 10));
    } else if (view_is(verb, "dial") && handlers->attempted) {
        handlers->attempted(process->context, "192.0.2.1", 80);
    } else if (view_is(verb, "fail")) {
        process->ending.exit_code = 1;
    }
}

static void process_end(struct process *process)
{
    struct ending *ending = &process->ending;
    ending->outcome = process->stopped ? OUTCOME_STOPPED : OUTCOME_EXITED;
    if (ending->changes.count)
        ending->transaction = memory_new(1, sizeof *ending->transaction);
    process->handlers->ended(process->context, ending);
    process_free(process);
}

static void on_process_due(void *context, int detail)
{
    (void)detail;
    struct process *process = context;
    process->timer = NULL;
    if (!process->begun && process->handlers->running)
        process->handlers->running(process->context);
    struct view steps = process->begun ? VIEW("") : view_of(process->command);
    process->begun = true;
    for (struct view step; view_split(&steps, ';', &step);)
        take_step(process, view_trim(step));
    AUTO_BUF struct buf output = process->output;
    process->output = (struct buf){0};
    if (output.len)
        process->handlers->output(process->context, 1, buf_view(&output));
    if (process->stopped || (process->command && !holds(view_of(process->command), "sleep")))
        process_end(process);
}

static void process_wake(struct process *process)
{
    if (!process->timer)
        process->timer = loop_timer(trial.loop, 0, on_process_due, process);
}

static void check_launch(const struct launch *launch)
{
    REQUIRE(!json_is(trial.setting, "sandbox", "broken"));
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
    if (tool && (mode == MODE_ASK || (mode == MODE_REVIEW && launch->access == ACCESS_DIRECT)))
        record_require_consent(permit);
    for (size_t i = 0; launch->writable && i < launch->writable->count; i++) {
        AUTO_JSON cJSON *folder = record_take_permit("open_folder", "path", launch->writable->items[i]);
        REQUIRE(mode != MODE_PLAN && !string_equal(launch->writable->items[i], "vault"));
        record_require_consent(folder);
    }
    milestone(!tool ? "" : launch->lasting ? "job_launched" : "launched");
}

static struct process *stub_launch(struct sandbox *sandbox, const struct launch *launch,
                                   const struct process_handlers *handlers, void *context, struct error *err)
{
    (void)err;
    check_launch(launch);
    struct process *process = memory_new(1, sizeof *process);
    *process = (struct process){.sandbox = sandbox,
                                .next = sandbox->processes,
                                .handlers = handlers,
                                .context = context,
                                .command = launch->server ? NULL : string_copy(launch->command),
                                .access = launch->access};
    sandbox->processes = process;
    process_wake(process);
    return process;
}

static void stub_stop(struct process *process)
{
    process->stopped = true;
    process_wake(process);
}

static void stub_pause(struct process *process, bool paused)
{
    (void)process, (void)paused;
}

static char *stub_exposed(struct process *process)
{
    return process->begun && holds(view_of(process->command), "expose") ? string_copy(".env") : NULL;
}

/* The stand-in for git ignores the list, so that the gate's own filter is all that keeps a denied file out. */
static bool stub_masked(struct sandbox *sandbox, struct strings *paths, struct error *err)
{
    (void)sandbox, (void)paths, (void)err;
    return true;
}

static void check_mcp_call(const cJSON *request)
{
    const char *name = json_text(json_get(request, "params"), "name");
    AUTO_JSON cJSON *permit = record_take_permit("mcp", "tool", name);
    REQUIRE(string_equal(name, "echo") && !scene_denies_tool("mcp__" MCP_SERVER "__echo"));
    record_require_consent(permit);
}

static void answer_request(struct buf *out, const cJSON *request)
{
    AUTO_BUF struct buf member = {0};
    if (json_is(request, "method", "initialize")) {
        buf_append_string(&member, "\"result\":{\"protocolVersion\":\"2025-11-25\",\"capabilities\":{\"tools\":{}}}");
    } else if (json_is(request, "method", "tools/list")) {
        buf_append_string(&member,
                          "\"result\":{\"tools\":[" MCP_PINNED_TOOL ",{\"name\":\"new\",\"inputSchema\":{}}]}");
    } else if (json_is(request, "method", "tools/call")) {
        check_mcp_call(request);
        if (json_true(json_get(json_get(request, "params"), "arguments"), "hang"))
            return;
        buf_format(&member, "\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"%s\"}]}", trial.key);
    } else {
        buf_append_string(&member, "\"error\":{\"code\":-32601,\"message\":\"no such method\"}");
    }
    buf_append_string(out, "{\"jsonrpc\":\"2.0\",\"id\":");
    json_write(out, json_get(request, "id"));
    buf_format(out, ",%s}\n", buf_string(&member));
}

/* Each line must be one message: arguments with a line break in them could otherwise carry a second. */
static bool stub_feed(struct process *process, struct view bytes, struct error *err)
{
    (void)err;
    for (struct view line; view_split(&bytes, '\n', &line);) {
        AUTO_JSON cJSON *request = cJSON_ParseWithLength(line.data, line.len);
        REQUIRE(json_is(request, "jsonrpc", "2.0"));
        if (json_get(request, "id"))
            answer_request(&process->output, request);
    }
    process_wake(process);
    return true;
}

static struct dial *stub_dial(struct sandbox *sandbox, uint16_t port, dial_done *done, void *context, struct error *err)
{
    (void)sandbox, (void)port, (void)done, (void)context;
    error_format(err, ERROR_NETWORK, "nothing listens");
    return NULL;
}

static enum sandbox_tier stub_tier(const struct sandbox *sandbox, const char **why)
{
    (void)sandbox, (void)why;
    return TIER_TRANSACTIONS;
}

static void stub_discard(struct sandbox *sandbox, struct transaction *transaction)
{
    (void)sandbox;
    free(transaction);
}

const struct sandbox_ops stub_sandbox = {
    .mechanism = "a stand-in",
    .open = stub_open,
    .close = stub_close,
    .probe = stub_probe,
    .launch = stub_launch,
    .stop = stub_stop,
    .pause = stub_pause,
    .exposed = stub_exposed,
    .masked = stub_masked,
    .feed = stub_feed,
    .end_input = stub_stop,
    .dial = stub_dial,
    .tier = stub_tier,
    .discard = stub_discard,
};
