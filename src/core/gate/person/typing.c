#include "core/gate/person/typing.h"

#include "core/gate/state.h"
#include "ui/records/prompt_history.h"

static char *history_path(const struct run *run)
{
    return prompt_history_path(run_folders(run)->state, run->layout->roots[0].path);
}

void typing_remember(struct run *run, const cJSON *op)
{
    AUTO_FREE char *path = history_path(run);
    AUTO_BUF struct buf masked = {0};
    struct error err;
    secrets_mask(&masked, run_secrets(run), view_of(json_text(op, "text")));
    if (prompt_history_add(path, buf_view(&masked), &err) || run->told_history_failing)
        return;
    run->told_history_failing = true;
    events_notice(run_events(run), "warning", "Prompts are not being added to the history: %s.", err.message);
}

static void on_walked(void *context, struct view text, const struct error *failure)
{
    (void)failure;
    struct run *run = context;
    AUTO_JSON cJSON *names = message_new("names");
    run->names_walk = NULL;
    peer_send(run_client(run), names, text);
}

void typing_send_names(struct run *run, const cJSON *op)
{
    (void)op;
    const struct workspace_ops *files = run->parts->workspace;
    AUTO_PLACE struct place top = {0};
    AUTO_BUF struct buf ignores = {0};
    struct error err;
    if (run->names_walk || !files->resolve(run->workspace, &top, ".", true, &err))
        return;
    if (run->parts->user_ignores)
        run->parts->user_ignores(&ignores, &run->sandbox_setup);
    struct walk_request request = {
        .start = &top, .rules = &run->rules, .user_ignores = buf_view(&ignores), .for_completion = true};
    run->names_walk = files->walk(run->workspace, run_loop(run), &request, on_walked, run, &err);
}

void typing_close(struct run *run)
{
    if (run->names_walk)
        run->parts->workspace->cancel_walk(run->names_walk);
    run->names_walk = NULL;
    editor_close(run);
}
