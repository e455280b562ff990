/* holdfast-gate: the one process with authority. ui/cli/gate_program.c starts it, and gives its arguments. */
#include "core/base/utf8.h"
#include "core/gate/gate.h"
#include "core/os/descriptor.h"
#include "core/os/process.h"
#include "core/os/terminal_reset.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { ARGUMENT_SOCKET = 1, ARGUMENT_CLIENT, ARGUMENT_TERMINAL, ARGUMENT_OPTIONS };

/* For a failure that reached no client. Every character that could act on the terminal, or hide, is escaped. */
static int main_complain(const struct error *err)
{
    AUTO_BUF struct buf text = {0};
    buf_append_string(&text, "holdfast: ");
    for (struct view rest = view_of(err->message); rest.len;) {
        uint32_t code = 0;
        size_t length = utf8_decode(rest, &code);
        if (code != UTF8_INVALID && !utf8_is_hidden(code))
            buf_append(&text, view_slice(rest, 0, length));
        else if (length == 1)
            buf_format(&text, "\\x%02x", (unsigned char)rest.data[0]);
        else
            buf_format(&text, "\\u{%x}", code);
        rest = view_from(rest, length);
    }
    buf_append_byte(&text, '\n');
    (void)!fd_write_all(STDERR_FILENO, buf_view(&text), "standard error", NULL);
    return (int)error_status(err);
}

/* The gate has held a key by now, so the demo must be a fresh program. */
static int main_restart_as_demo(const char *prefix, const struct options *options)
{
    AUTO_FREE char *program = string_format("%s/bin/holdfast", prefix);
    execl(program, "holdfast", "demo", options->plain ? "--plain" : NULL, (char *)NULL);
    struct error err;
    error_format_errno(&err, "cannot start the demo");
    return main_complain(&err);
}

static int main_run(struct gate_parts parts, const struct terminal_state *terminal)
{
    const struct options *options = parts.options;
    AUTO_FREE char *prefix = program_prefix();
    AUTO_FREE char *helpers = string_format("%s/libexec/holdfast", prefix ? prefix : "");
    struct child agent;
    struct gate_outcome outcome = {.status = STATUS_ERROR, .ui_lost = true, .unreported = true};
    parts.agents = &agent;
    parts.agent_count = options_need_model(options);
    if (parts.agent_count && !child_spawn(&agent, helpers, "holdfast-agent", NULL, NULL, &outcome.failure))
        child_end(&parts.ui);
    else
        outcome = gate_run(&parts);
    if (outcome.ui_lost)
        terminal_restore(terminal);
    if (outcome.unreported)
        main_complain(&outcome.failure);
    return outcome.wants_demo ? main_restart_as_demo(prefix, options) : outcome.status;
}

/* For a command that starts no run. */
static int main_answer(const struct gate_parts *parts)
{
    AUTO_MESSAGE struct message answer = {.json = json_new_object()};
    struct error err;
    bool answered = gate_answer(&answer, parts, &err);
    message_reply(answer.json, answered ? NULL : &err);
    AUTO_BUF struct buf frame = {0};
    message_encode(&frame, answer.json, buf_view(&answer.body));
    return fd_write_all(parts->ui.fd, buf_view(&frame), "the answer", NULL) ? STATUS_DONE : STATUS_ERROR;
}

int main(int count, char **arguments)
{
    process_keep_private();
    CLEANUP(options_free) struct options options = {0};
    uint64_t socket = 0;
    uint64_t client = 0;
    if (count <= ARGUMENT_OPTIONS || !view_to_number(view_of(arguments[ARGUMENT_SOCKET]), &socket) ||
        !view_to_number(view_of(arguments[ARGUMENT_CLIENT]), &client) || fcntl((int)socket, F_SETFD, FD_CLOEXEC) != 0 ||
        !options_read(&options, arguments + ARGUMENT_OPTIONS))
        return main_complain(&(struct error){ERROR_USAGE, "holdfast-gate is started by holdfast; run that"});
    const struct strings words = {arguments + ARGUMENT_OPTIONS, (size_t)(count - ARGUMENT_OPTIONS)};
    struct gate_parts parts = {.options = &options, .arguments = &words};
    parts.ui = (struct child){(pid_t)client, (int)socket};
    const struct terminal_state terminal = terminal_read(arguments[ARGUMENT_TERMINAL]);
    return client || options.probe_port ? main_run(parts, &terminal) : main_answer(&parts);
}
