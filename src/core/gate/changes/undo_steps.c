#include "core/gate/changes/undo_steps.h"

#include "core/base/utf8.h"
#include "core/gate/agent.h"
#include "core/gate/draft.h"
#include "core/os/clock.h"

enum { MAX_LABEL = 60 };

int64_t undo_start_step(struct run *run, const char *text)
{
    cJSON *steps = draft_parts(run_parts(run)->draft)->steps;
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(run), view_trim(view_of(text)));
    struct view whole = buf_view(&masked);
    struct view line = view_slice(whole, 0, view_find_byte(whole, '\n'));
    if (line.len > MAX_LABEL)
        line.len = utf8_floor(line, MAX_LABEL);
    AUTO_FREE char *label = string_format("%.*s%s", VIEW_ARGS(line), line.len < whole.len ? "…" : "");
    cJSON *step = json_set(steps, NULL, json_new_object());
    json_set_integer(step, "number", cJSON_GetArraySize(steps));
    json_set_view(step, "label", view_of(label));
    json_set_integer(step, "began_ms", clock_wall_ms());
    return cJSON_GetArraySize(steps);
}

cJSON *undo_steps_find(const struct run *run, int64_t number)
{
    return cJSON_GetArrayItem(draft_parts(run_parts(run)->draft)->steps, (int)number - 1);
}

/* Jobs and MCP servers belong to the run and to no step, so they are no obstacle. */
bool undo_check_idle(const struct run *run, struct error *err)
{
    if (draft_parts(run_parts(run)->draft)->restoring)
        return error_set(err, ERROR_USAGE, "an undo is under way; wait for it, or interrupt it with Esc");
    bool busy = agents_are_busy(run);
    for (const struct action *action = actions_first(run_actions(run)); action; action = action->next)
        busy = busy || action->request || action->origin.step;
    return !busy || error_set(err, ERROR_USAGE, "work is under way; wait for it, or interrupt it with Esc");
}
