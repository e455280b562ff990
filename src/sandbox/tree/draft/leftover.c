#include "sandbox/tree/draft/leftover.h"

#include "sandbox/tree/draft/telling.h"
#include "sandbox/tree/state.h"

/* A draft that cannot be read may hold anything. */
static bool leftover_holds_work(struct tree *tree)
{
    if (!drafting_refresh(tree, NULL))
        return true;
    AUTO_JSON cJSON *summary = telling_summarise(tree);
    return json_get(summary, "files")->child || json_get(summary, "git");
}

void leftover_release(struct tree *tree)
{
    /* A proposal that is open may yet be folded into the draft. */
    if (!tree->direct || !tree->draft || tree->proposals || leftover_holds_work(tree))
        return;
    if (tree->draft->telling)
        telling_flush(tree);
    drafting_close(tree->draft);
    drafting_enter(tree, NULL);
}

bool leftover_admit_command(struct tree *tree, struct error *err)
{
    return !tree->direct || !tree->draft || !leftover_holds_work(tree) ||
           error_set(err, ERROR_STALE,
                     "the draft %s holds edits that a command in direct mode would not see. The person must first land "
                     "or drop them, with /land, /drop or holdfast drafts",
                     tree->draft->id);
}
