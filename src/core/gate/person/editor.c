#include "core/gate/person/editor.h"

#include "core/gate/draft.h"
#include "core/gate/person/records.h"
#include "core/os/clock.h"
#include "core/os/process.h"

#include <fcntl.h>
#include <unistd.h>

enum { GRACE_MS = 500 };

bool editor_has_terminal(const struct run *run)
{
    return run_parts(run)->editor || clock_steady_ms() < run_parts(run)->editor_until_ms;
}

static void editor_on_done(void *run, struct message *reply, const struct error *failure)
{
    worker_stop(&run_parts(run)->editor);
    run_parts(run)->editor_until_ms = clock_steady_ms() + GRACE_MS;
    if (!run_stop_reason(run))
        records_report(run, reply, failure);
    json_set_string(reply->json, "type", "edited");
    peer_send(run_client(run), reply->json, buf_view(&reply->body));
}

void editor_serve(struct run *run, const cJSON *op)
{
    static const struct order_handlers handlers = {.done = editor_on_done};
    struct run_parts *parts = run_parts(run);
    if (parts->editor)
        return;
    AUTO_STRINGS struct strings writable = {0};
    strings_add(&writable, run_scratch(run));
    strings_add(&writable, run_folders(run)->caches);
    for (size_t i = 0; i < draft_layout(parts->draft)->root_count; i++)
        strings_add(&writable, draft_layout(parts->draft)->roots[i].path);
    AUTO_STRINGS struct strings environment = {0};
    process_environment(&environment);
    for (size_t i = environment.count; i--;) {
        AUTO_BUF struct buf masked = {0};
        secrets_mask(&masked, run_secrets(run), view_of(environment.items[i]));
        if (!view_is(buf_view(&masked), environment.items[i]))
            strings_remove(&environment, i);
    }
    const struct worker_setup setup = {run_helpers(run), "holdfast-editor", "editor", &writable,
                                       .environment = &environment};
    parts->editor = worker_start(run_loop(run), &setup);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        peer_attach_descriptor(worker_peer(parts->editor), fcntl(fd, F_DUPFD_CLOEXEC, 0));
    worker_query(parts->editor, json_copy(op), VIEW(""), &handlers, run);
}

void editor_close(struct run *run)
{
    peer_finish_sending(worker_peer(run_parts(run)->editor));
    worker_await_end(&run_parts(run)->editor, WORKER_END_MS);
}
