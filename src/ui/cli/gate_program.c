#include "ui/cli/gate_program.h"

#include "core/os/file.h"
#include "core/os/process.h"
#include "core/os/terminal.h"
#include "core/proto/options_write.h"
#include "ui/cli/fork.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its arguments are the client's socket and process, the terminal's modes to go back to, and then the options. */
static bool gate_program_exec(const struct child *client, const char *terminal, const struct options *options,
                              struct error *err)
{
    AUTO_FREE char *prefix = program_prefix();
    if (!prefix)
        return error_set(err, ERROR_FAILED, "cannot find where the running program is installed (is /proc mounted?)");
    AUTO_FREE char *path = string_format("%s/libexec/holdfast/holdfast-gate", prefix);
    AUTO_STRINGS struct strings words = {0};
    strings_add(&words, "holdfast-gate");
    strings_take(&words, string_format("%d", client->fd));
    strings_take(&words, string_format("%d", (int)client->pid));
    strings_add(&words, terminal);
    options_write(&words, options);
    if (fcntl(client->fd, F_SETFD, 0) == 0)
        execv(path, words.items);
    error_format_errno(err, "cannot start %s", path);
    return error_set(err, ERROR_FAILED, "%s; install Holdfast again", err->message);
}

bool gate_program_become(const struct options *options, child_main *client, const void *context, struct error *err)
{
    const struct terminal_state state = options_are_headless(options) ? (struct terminal_state){0} : terminal_save();
    AUTO_FREE char *terminal = terminal_write(&state);
    struct child child;
    if (!child_start(&child, true, client, context, err))
        return false;
    gate_program_exec(&child, terminal, options, err);
    child_end(&child);
    terminal_restore(&state);
    return false;
}

bool gate_program_ask(struct message *answer, const struct options *options, struct error *err)
{
    int ends[2];
    if (!fd_socket_pair(ends, err))
        return false;
    CLEANUP(channel_free) struct channel ours = {.fd = ends[0]};
    struct channel theirs = {.fd = ends[1]};
    pid_t pid = fork();
    if (pid == 0) {
        gate_program_exec(&(struct child){.fd = theirs.fd}, "", options, err);
        channel_send(&theirs, message_reply(NULL, err), VIEW(""));
        _exit(STATUS_ERROR);
    }
    channel_free(&theirs);
    if (pid < 0)
        return error_errno(err, "cannot start a process");
    bool answered = channel_receive(&ours, answer, -1) == ARRIVAL_MESSAGE;
    waitpid(pid, NULL, 0);
    if (!answered)
        return error_set(err, ERROR_FAILED, "the gate process ended unexpectedly");
    return json_true(answer->json, "ok") || message_get_error(answer->json, err);
}
