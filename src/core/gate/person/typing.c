#include "core/gate/person/typing.h"

#include "core/gate/state.h"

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
}
