#include "sandbox/tree/reads/explain.h"

#include "core/decide/explanation.h"
#include "sandbox/tree/reads/places.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/resolve.h"

/* The person's path starts from the folder that they are in, and a tool's from the work tree. */
static bool explain_resolve(struct place *place, struct tree *tree, const char *path, struct error *err)
{
    const char *start = tree->layout->start;
    AUTO_FREE char *full = *start && *path != '/' ? string_format("%s/%s", start, path) : string_copy(path);
    if (workspace_resolve(tree->workspace, place, full, true, err))
        return true;
    if (err->kind != ERROR_DENIED)
        return false;
    *place = (struct place){.root = ROOT_OUTSIDE, .name = string_copy(full)};
    return true;
}

void explain_serve(void *context, struct task *task, struct message *order)
{
    struct tree *tree = context;
    AUTO_PLACE struct place place = {0};
    struct error err;
    bool known = explain_resolve(&place, tree, buf_string(&order->body), &err);
    /* Classifying also learns whether git tracks the file, which the judge cannot ask. */
    bool reachable = known && place.root != ROOT_OUTSIDE &&
                     workspace_classify(tree->workspace, &tree->rules, place.name, place.folder, NULL) != PATH_DENIED;
    struct change change = {.place = place, .after.kind = NODE_FILE};
    struct effect effect = {.kind = EFFECT_READ, .place = &place};
    if (json_is(order->json, "effect", "write"))
        effect = (struct effect){.kind = EFFECT_WRITE, .place = &place, .change = &change};
    if (!known || (effect.change && reachable && !workspace_examine(tree->workspace, &change.before, &place, &err))) {
        task_reply(task, &err, NULL, VIEW(""));
        return;
    }
    const struct facts facts = {.policy = tree->policy,
                                .rules = &tree->rules,
                                .layout = tree->layout,
                                .grants = &(struct grants){0},
                                .mode = (enum mode)json_integer(order->json, "mode", MODE_PLAN)};
    task_reply(task, NULL, explanation_of_effect(&facts, &effect), VIEW(""));
}
