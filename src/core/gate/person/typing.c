#include "core/gate/person/typing.h"

#include "core/gate/events.h"
#include "core/store/prompt_history.h"

static char *history_path(const struct gate *gate)
{
    return prompt_history_path(gate->folders.state, gate->layout->roots[0].path);
}

void typing_describe(struct gate *gate, cJSON *hello)
{
    AUTO_FREE char *path = history_path(gate);
    AUTO_STRINGS struct strings prompts = {0};
    struct error err;
    /* The first prompt meets the same failure, when there is a screen to report it on. */
    bool loaded = prompt_history_load(&prompts, path, &err);
    (void)loaded;
    json_set_strings(hello, "prompts", &prompts);
    const char *notify = json_string(gate->config.json, "notify");
    json_set_string(hello, "notify", notify ? notify : "bell");
    json_set_bool(hello, "mouse", !json_get(gate->config.json, "mouse") || json_true(gate->config.json, "mouse"));
}

void typing_remember(struct gate *gate, const cJSON *op)
{
    AUTO_FREE char *path = history_path(gate);
    AUTO_BUF struct buf masked = {0};
    struct error err;
    secrets_mask(&masked, &gate->secrets, view_of(json_text(op, "text")));
    if (prompt_history_add(path, buf_view(&masked), &err) || gate->told_history_failing)
        return;
    gate->told_history_failing = true;
    events_notice(gate, "warning", "Prompts are not being added to the history: %s.", err.message);
}

static void on_walked(void *context, struct view text, const struct error *failure)
{
    (void)failure;
    struct gate *gate = context;
    AUTO_JSON cJSON *names = message_new("names");
    gate->names_walk = NULL;
    peer_send(&gate->ui, names, text);
}

void typing_send_names(struct gate *gate, const cJSON *op)
{
    (void)op;
    const struct workspace_ops *files = gate->parts->workspace;
    AUTO_PLACE struct place top = {0};
    AUTO_BUF struct buf ignores = {0};
    struct error err;
    if (gate->names_walk || !files->resolve(gate->workspace, &top, ".", true, &err))
        return;
    if (gate->parts->user_ignores)
        gate->parts->user_ignores(&ignores, &gate->sandbox_setup);
    struct walk_request request = {
        .start = &top, .rules = &gate->rules, .user_ignores = buf_view(&ignores), .for_completion = true};
    gate->names_walk = files->walk(gate->workspace, gate->loop, &request, on_walked, gate, &err);
}

void typing_close(struct gate *gate)
{
    if (gate->names_walk)
        gate->parts->workspace->cancel_walk(gate->names_walk);
    gate->names_walk = NULL;
    editor_close(gate);
}
