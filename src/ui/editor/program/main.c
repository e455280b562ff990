/* holdfast-editor: runs the person's editor on one text. Its arguments are the folders in which a sandbox can write,
 * of which the first is the run's scratch folder. It is not confined, because the editor needs all of the person's
 * rights. */
#include "core/base/encoding.h"
#include "core/os/child.h"
#include "core/os/child_entry.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "core/os/service.h"
#include "core/os/terminal.h"
#include "ui/editor/host_editor.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ARGUMENT_WRITABLE = 1, GRACE_MS = 500, MAX_EXTENSION = 12 };
#define MAX_TEXT MIB(4)

struct editing {
    struct loop *loop;
    struct service *service;
    const char *scratch;
    char *file;
    struct strings writable;
    struct task *task;
    pid_t pid; /* 0 unless the editor is open */
    bool cancelled;
    struct terminal_state terminal;
};

/* The text stays as it was. */
static void editing_give_up(struct task *task, const char *warning)
{
    cJSON *fields = json_new_object();
    json_set_string(fields, "level", "warning");
    json_set_view(fields, "notice", view_of(warning));
    task_reply(task, NULL, fields, VIEW(""));
}

static bool editing_read_text(struct buf *text, const char *file, int status, struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    if (!WIFEXITED(status) || WEXITSTATUS(status))
        return error_set(err, ERROR_FAILED, "the editor ended with status %d",
                         WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    return file_read(&bytes, file, MAX_TEXT, err) && encoding_to_utf8(text, buf_view(&bytes), err);
}

static void editing_on_exit(void *context, int status)
{
    struct editing *editing = context;
    AUTO_BUF struct buf text = {0};
    struct error err;
    editing->pid = 0;
    if (!WIFEXITED(status) || editing->cancelled)
        terminal_restore(&editing->terminal);
    if (editing_read_text(&text, editing->file, status, &err)) {
        cJSON *fields = json_new_object();
        json_set_view(fields, "file", view_of(editing->file));
        task_reply(editing->task, NULL, fields, buf_view(&text));
        return;
    }
    AUTO_FREE char *warning =
        string_format("The text is unchanged: %s. Until this run ends, the file is at %s.", err.message, editing->file);
    editing_give_up(editing->task, warning);
}

static void editing_on_grace_over(void *context, int detail)
{
    (void)detail;
    const struct editing *editing = context;
    if (editing->pid)
        kill(editing->pid, SIGKILL);
}

static void editing_cancel(struct editing *editing)
{
    editing->cancelled = true;
    if (editing->pid)
        kill(editing->pid, SIGTERM);
    loop_timer(editing->loop, GRACE_MS, editing_on_grace_over, editing);
}

/* Only the terminal's foreground group, which is the gate's, may read from it. */
static bool editing_take_terminal(struct editing *editing, struct error *err)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        AUTO_FD int given = peer_take_descriptor(service_peer(editing->service));
        if (dup2(given, fd) < 0)
            return error_errno(err, "cannot take the terminal");
    }
    editing->terminal = terminal_save();
    return setpgid(0, getpgid(getppid())) == 0 || error_errno(err, "cannot take the terminal");
}

/* It starts in the file's own folder, since editors load settings and plugins from where they start. Its PATH has no
 * folder in which a command can have put an interpreter. */
static bool editing_start(struct editing *editing, struct view text, struct error *err)
{
    AUTO_STRINGS struct strings words = {0};
    AUTO_STRINGS struct strings search_path = {0};
    if (!host_editor_find(&words, &search_path, &editing->writable, err))
        return false;
    strings_add(&words, editing->file);
    AUTO_BUF struct buf path = {0};
    strings_join(&path, &search_path, ":");
    if (setenv("PATH", buf_string(&path), true) != 0)
        return error_errno(err, "cannot set PATH");
    AUTO_STRINGS struct strings environment = {0};
    process_environment(&environment);
    AUTO_FREE char *folder =
        view_copy((struct view){editing->file, (size_t)(strrchr(editing->file, '/') - editing->file)});
    const struct spawn spawn = {
        .path = words.items[0],
        .arguments = words.items,
        .environment = environment.items,
        .fds = (const int[]){STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO},
        .fd_count = 3,
        .keep_terminal = true,
        .folder = folder,
    };
    return folder_create(folder, err) && file_replace(editing->file, text, 0600, err) &&
           editing_take_terminal(editing, err) && process_spawn(&editing->pid, &spawn, err);
}

/* Earlier files stay, since one may hold text that could not be read back. A file of the draft lends only its
 * extension, because an editor takes a file with a name such as `.exrc` for its own settings. */
static char *editing_name_file(const char *scratch, const char *path)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    const char *dot = path ? strrchr(path, '.') : ".md";
    if (!dot || strlen(dot) > MAX_EXTENSION || dot[1 + strspn(dot + 1, plain)])
        dot = "";
    for (size_t serial = 1;; serial++) {
        AUTO_FREE char *file = string_format("%s/edits/%s-%zu%s", scratch, path ? "file" : "prompt", serial, dot);
        if (access(file, F_OK) != 0)
            return string_copy(file);
    }
}

static void editing_serve(void *context, struct task *task, struct message *order)
{
    struct editing *editing = context;
    struct error err;
    free(editing->file);
    editing->file = editing_name_file(editing->scratch, json_string(order->json, "path"));
    if (!editing_start(editing, view_of(json_text(order->json, "text")), &err)) {
        AUTO_FREE char *warning = string_format("No editor was started: %s.", err.message);
        editing->pid = 0;
        editing_give_up(task, warning);
        return;
    }
    editing->task = task;
    loop_child(editing->loop, editing->pid, editing_on_exit, editing);
}

/* The terminal's signals are for the editor and the gate. An ignored signal would stay ignored in the editor. */
static void editing_on_signal(void *context, int number)
{
    (void)context, (void)number;
}

int main(int count, char **arguments)
{
    static const struct service_entry entries[] = {{"edit", editing_serve, false}, {0}};
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    int channel = child_enter();
    struct editing editing = {0};
    struct error err;
    if (count <= ARGUMENT_WRITABLE || arguments[ARGUMENT_WRITABLE][0] != '/' || !loop_open(&editing.loop, &err))
        _exit(STATUS_USAGE);
    editing.scratch = arguments[ARGUMENT_WRITABLE];
    /* The gate waits for the end of the channel, so a copy keeps it open until the terminal has been restored. */
    if (fcntl(channel, F_DUPFD_CLOEXEC, channel) < 0)
        _exit(STATUS_ERROR);
    for (int i = ARGUMENT_WRITABLE; i < count; i++) {
        AUTO_FREE char *real = realpath(arguments[i], NULL);
        strings_add(&editing.writable, real ? real : arguments[i]);
    }
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        loop_signal(editing.loop, signals[i], editing_on_signal, NULL);
    editing.service = service_open(editing.loop, channel, &(struct service_setup){entries, &editing, NULL}, NULL);
    while (service_is_open(editing.service))
        loop_turn(editing.loop);
    editing_cancel(&editing);
    while (editing.pid)
        loop_turn(editing.loop);
    _exit(STATUS_DONE);
}
