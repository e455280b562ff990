#include "core/gate/undo/undo.h"

#include "core/base/utf8.h"
#include "core/gate/state.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LABEL = 60 };

void undo_free(struct undo *undo)
{
    for (size_t i = 0; i < undo->turn_count; i++)
        free(undo->turns[i].prompt);
    for (size_t i = 0; i < undo->step_count; i++)
        free(undo->steps[i].label);
    free(undo->turns);
    free(undo->steps);
    free(undo->landed);
    cJSON_Delete(undo->spans);
}

int64_t undo_start_step(struct run *run, const char *text)
{
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(run), view_trim(view_of(text)));
    struct view whole = buf_view(&masked);
    struct view line = view_slice(whole, 0, view_find_byte(whole, '\n'));
    if (line.len > MAX_LABEL)
        line.len = utf8_floor(line, MAX_LABEL);
    *ARRAY_PUSH(run->undo.steps, run->undo.step_count) =
        (struct undo_step){.label = string_format("%.*s%s", VIEW_ARGS(line), line.len < whole.len ? "…" : ""),
                           .began_ms = clock_wall_ms()};
    return (int64_t)run->undo.step_count;
}

struct undo_step *undo_step(struct run *run, int64_t number)
{
    return &run->undo.steps[number - 1];
}

struct place undo_place(const struct run *run, const char *name)
{
    size_t root = 0;
    size_t skipped = 0;
    for (size_t i = 1; i < run->layout->root_count; i++) {
        size_t length = strlen(run->layout->roots[i].prefix);
        if (length >= skipped && string_starts(name, run->layout->roots[i].prefix) && name[length] == '/') {
            root = i;
            skipped = length + 1;
        }
    }
    return (struct place){root, string_copy(name + skipped), string_copy(name), false};
}

bool undo_examine(struct run *run, struct node *node, const struct place *place, struct error *err)
{
    if (run->parts->workspace->examine(run->workspace, node, place, err))
        return true;
    *node = (struct node){0};
    return err->kind == ERROR_STALE;
}
