#include "core/gate/person/editor.h"

#include "core/gate/draft.h"
#include "core/gate/person/records.h"
#include "core/os/clock.h"
#include "core/os/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { GRACE_MS = 500 };

struct editor {
    struct worker *worker; /* NULL unless it is open */
    struct order *order;
    int64_t uses;
    int64_t closed_ms;
};

bool editor_has_terminal(const struct run *run)
{
    const struct editor *editor = run_parts(run)->editor;
    return editor && (editor->worker || clock_steady_ms() - editor->closed_ms < GRACE_MS);
}

static void editor_on_done(void *run, struct message *reply, const struct error *failure)
{
    struct editor *editor = run_parts(run)->editor;
    worker_stop(&editor->worker);
    editor->closed_ms = clock_steady_ms();
    if (!run_stop_reason(run))
        records_report(run, reply, failure);
    AUTO_JSON cJSON *edited = message_new("edited");
    json_set_bool(edited, "ok", !failure && !json_string(reply->json, "warning"));
    peer_send(run_client(run), edited, buf_view(&reply->body));
}

/* The person's own, but with no secret of Holdfast's. */
static void editor_choose_environment(struct strings *kept, const struct run *run)
{
    AUTO_STRINGS struct strings all = {0};
    process_environment(&all);
    for (size_t i = 0; i < all.count; i++) {
        AUTO_BUF struct buf masked = {0};
        secrets_mask(&masked, run_secrets(run), view_of(all.items[i]));
        if (view_is(buf_view(&masked), all.items[i]))
            strings_add(kept, all.items[i]);
    }
}

/* The draft's file, and then every folder in which a sandbox can write. */
static void editor_choose_arguments(struct strings *arguments, const struct run *run, int64_t use)
{
    const struct layout *layout = draft_layout(run_parts(run)->draft);
    strings_take(arguments, string_format("%s/drafts/prompt-%lld.md", run_scratch(run), (long long)use));
    strings_add(arguments, run_scratch(run));
    strings_add(arguments, run_folders(run)->caches);
    for (size_t i = 0; i < layout->root_count; i++)
        strings_add(arguments, layout->roots[i].path);
}

void editor_serve(struct run *run, const cJSON *op)
{
    static const struct order_handlers handlers = {.done = editor_on_done};
    if (!run_parts(run)->editor)
        run_parts(run)->editor = memory_new(1, sizeof(struct editor));
    struct editor *editor = run_parts(run)->editor;
    if (editor->worker)
        return;
    AUTO_STRINGS struct strings arguments = {0};
    AUTO_STRINGS struct strings environment = {0};
    editor_choose_arguments(&arguments, run, ++editor->uses);
    editor_choose_environment(&environment, run);
    const struct worker_setup setup = {.folder = run_helpers(run),
                                       .program = "holdfast-editor",
                                       .name = "editor",
                                       .arguments = &arguments,
                                       .environment = &environment};
    editor->worker = worker_start(run_loop(run), &setup);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        peer_attach_descriptor(worker_peer(editor->worker), fcntl(fd, F_DUPFD_CLOEXEC, 0));
    editor->order = worker_query(editor->worker, message_new("edit"), view_of(json_text(op, "text")), &handlers, run);
}

void editor_close(struct run *run)
{
    AUTO_FREE struct editor *editor = run_parts(run)->editor;
    if (editor && editor->worker)
        order_send(editor->order, message_new("cancel"), VIEW(""));
    while (editor && editor->worker)
        loop_turn(run_loop(run));
    run_parts(run)->editor = NULL;
}
