#include "core/gate/person/editor.h"

#include "core/base/encoding.h"
#include "core/gate/state.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/process.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_MS = 500 };
#define MAX_DRAFT MIB(4)

bool editor_has_terminal(const struct editor *editor)
{
    return editor->pid || (editor->closed_ms && clock_steady_ms() - editor->closed_ms < GRACE_MS);
}

void editor_locate(struct run *run)
{
    struct editor *editor = &run->editor;
    if (!run->parts->find_editor)
        error_format(&editor->missing, ERROR_USAGE, "this build starts no editor");
    else if (!run->parts->find_editor(&editor->words, &editor->search_path, &run->sandbox_setup, &editor->missing))
        strings_free(&editor->words);
}

/* Without `text`, the draft stays as it was. */
static void reply(struct run *run, const struct buf *text)
{
    AUTO_JSON cJSON *edited = message_new("edited");
    json_set_bool(edited, "ok", text != NULL);
    peer_send(run_client(run), edited, text ? buf_view(text) : VIEW(""));
}

static void on_closed(void *context, int status)
{
    struct run *run = context;
    struct editor *editor = &run->editor;
    AUTO_BUF struct buf bytes = {0};
    AUTO_BUF struct buf text = {0};
    struct error err;
    editor->pid = 0;
    editor->closed_ms = clock_steady_ms();
    if (!WIFEXITED(status) || run_stop_reason(run))
        terminal_restore(&editor->terminal);
    bool saved = (WIFEXITED(status) && !WEXITSTATUS(status)) ||
                 error_set(&err, ERROR_FAILED, "the editor ended with status %d",
                           WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    saved =
        saved && file_read(&bytes, editor->file, MAX_DRAFT, &err) && encoding_to_utf8(&text, buf_view(&bytes), &err);
    if (!saved && !run_stop_reason(run))
        events_notice(run_events(run), "warning", "The draft is unchanged: %s. Until this run ends, the file is at %s.",
                      err.message, editor->file);
    reply(run, saved ? &text : NULL);
}

/* The person's own, but with no secret of Holdfast's, and a PATH on which no command can have put an interpreter. */
static void choose_environment(struct strings *kept, const struct run *run)
{
    AUTO_STRINGS struct strings all = {0};
    process_environment(&all);
    for (size_t i = 0; i < all.count; i++) {
        AUTO_BUF struct buf masked = {0};
        secrets_mask(&masked, run_secrets(run), view_of(all.items[i]));
        if (view_is(buf_view(&masked), all.items[i]) && !string_starts(all.items[i], "PATH="))
            strings_add(kept, all.items[i]);
    }
    AUTO_BUF struct buf path = {0};
    buf_append_string(&path, "PATH=");
    strings_join(&path, &run->editor.search_path, ":");
    strings_take(kept, buf_take(&path));
}

/* It starts in the file's own folder, since editors load settings and plugins from where they start. */
static bool open_editor(struct run *run, struct view draft, struct error *err)
{
    struct editor *editor = &run->editor;
    if (!editor->words.count) {
        *err = editor->missing;
        return false;
    }
    AUTO_FREE char *folder = string_format("%s/drafts", run_scratch(run));
    free(editor->file);
    editor->file = string_format("%s/prompt-%lld.md", folder, (long long)++editor->uses);
    AUTO_STRINGS struct strings arguments = {0};
    AUTO_STRINGS struct strings environment = {0};
    strings_extend(&arguments, &editor->words);
    strings_add(&arguments, editor->file);
    choose_environment(&environment, run);
    editor->terminal = terminal_save();
    struct spawn spawn = {
        .path = arguments.items[0],
        .arguments = arguments.items,
        .environment = environment.items,
        .fds = (const int[]){STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO},
        .fd_count = 3,
        .keep_terminal = true,
        .folder = folder,
    };
    pid_t pid;
    if (!folder_create(folder, err) || !file_replace(editor->file, draft, 0600, err) ||
        !process_spawn(&pid, &spawn, err))
        return false;
    editor->pid = pid;
    loop_child(run_loop(run), pid, on_closed, run);
    return true;
}

void editor_serve(struct run *run, const cJSON *op)
{
    struct error err;
    if (run->editor.pid || open_editor(run, view_of(json_text(op, "text")), &err))
        return;
    events_notice(run_events(run), "warning", "No editor was started: %s.", err.message);
    reply(run, NULL);
}

static void on_grace_over(void *context, int detail)
{
    (void)detail;
    const struct editor *editor = context;
    if (editor->pid)
        kill(editor->pid, SIGKILL);
}

void editor_close(struct run *run)
{
    struct editor *editor = &run->editor;
    if (editor->pid) {
        kill(editor->pid, SIGTERM);
        loop_timer(run_loop(run), GRACE_MS, on_grace_over, editor);
    }
    while (editor->pid)
        loop_turn(run_loop(run));
    strings_free(&editor->words);
    strings_free(&editor->search_path);
    string_replace(&editor->file, NULL);
}
