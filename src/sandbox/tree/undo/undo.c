#include "sandbox/tree/undo/undo.h"

#include "sandbox/tree/workspace/node.h"

#include <inttypes.h>
#include <string.h>

static const char *const rank_names[RANK_COUNT] = {"own", "ignored", "output"};

struct undo_step undo_step_read(const cJSON *order)
{
    const cJSON *json = json_get(order, "step");
    struct undo_step step = {.run = json_text(order, "run"),
                             .number = json_integer(json, "number", 0),
                             .action = json_integer(order, "action", 0),
                             .label = json_text(json, "label"),
                             .began_ms = json_integer(json, "began_ms", 0),
                             .limits = undo_limits_of(json_get(order, "limits"))};
    for (int rank = 0; rank < RANK_COUNT; rank++)
        step.copied.of[rank] = (uint64_t)json_integer(json_get(json, "copied"), rank_names[rank], 0);
    return step;
}

void undo_step_write(cJSON *report, const struct undo_step *step, bool undoable)
{
    cJSON *copied = json_set(report, "copied", json_new_object());
    for (int rank = 0; rank < RANK_COUNT; rank++)
        json_set_integer(copied, rank_names[rank], (int64_t)step->copied.of[rank]);
    if (undoable)
        json_set_bool(report, "undoable", true);
}

char *undo_record_id(const struct undo_step *step)
{
    return string_format("%s.%" PRId64, step->run, step->action);
}

struct place undo_place(const struct tree *tree, const char *name)
{
    size_t root = 0;
    size_t skipped = 0;
    for (size_t i = 1; i < tree->layout->root_count; i++) {
        size_t length = strlen(tree->layout->roots[i].prefix);
        if (length >= skipped && path_within(name, tree->layout->roots[i].prefix) && name[length]) {
            root = i;
            skipped = length + 1;
        }
    }
    return (struct place){root, string_copy(name + skipped), string_copy(name), false};
}

bool undo_examine(struct tree *tree, struct node *node, const struct place *place, struct error *err)
{
    if (workspace_examine(tree->workspace, node, place, err))
        return true;
    *node = (struct node){0};
    return err->kind == ERROR_STALE;
}
