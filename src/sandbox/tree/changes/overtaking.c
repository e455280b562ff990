#include "sandbox/tree/changes/overtaking.h"

#include "core/proto/fields.h"
#include "sandbox/tree/changes/division.h"
#include "sandbox/tree/draft/drafting.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/stack.h"

/* Beyond this, an edit of the person's is a conflict. */
#define MAX_BASES MIB(32)

/* `exec` ends with its command, and its status must say that nothing landed. */
static bool overtaking_applies(const struct proposal *proposal)
{
    const struct draft *draft = proposal->tree->draft;
    return proposal->kind == PROPOSAL_COMMAND && proposal->mode != MODE_AUTO && draft &&
           !string_equal(draft->id, DRAFT_OF_EXEC);
}

void overtaking_prepare(struct proposal *proposal)
{
    if (!overtaking_applies(proposal))
        return;
    for (size_t i = 0; i < proposal->changes.count && proposal->bases.len < MAX_BASES; i++) {
        const struct change *change = &proposal->changes.items[i];
        AUTO_BUF struct buf text = {0};
        if (change->before.kind == NODE_FILE && change->after.kind == NODE_FILE &&
            change->before.size <= DRAFT_MAX_MERGED &&
            drafting_read_real(&text, proposal->tree, change->place.name, &change->before))
            field_add(&proposal->bases, buf_view(&text));
    }
}

static bool overtaking_has_changed(const struct proposal *proposal, const struct change *change)
{
    const struct stack real = stack_of_real(&proposal->tree->layout->roots[0]);
    struct stat status;
    struct node now = {0};
    if (!stack_look(&real, change->place.name, &status))
        return change->before.kind != NODE_ABSENT;
    return status_changed_ns(&status) >= proposal->since_ns &&
           workspace_examine(proposal->tree->workspace, &now, &change->place, &(struct error){0}) &&
           !node_same_content(&now, &change->before);
}

/* A job's changes are collected again instead. */
const char *overtaking_find(const struct proposal *proposal)
{
    const char *found = NULL;
    if (!overtaking_applies(proposal) || !proposal->approved || proposal->recoverable)
        return NULL;
    for (size_t i = 0; i < proposal->changes.count; i++) {
        const struct change *change = &proposal->changes.items[i];
        if (change->place.root != 0)
            return NULL;
        if (!found && overtaking_has_changed(proposal, change))
            found = change->place.name;
    }
    return found;
}

bool overtaking_keep_back(struct proposal *proposal, const char *name, struct error *err)
{
    struct view bases = buf_view(&proposal->bases);
    for (struct view text; field_next(&bases, &text);)
        (void)drafting_keep_text(proposal->tree, text);
    strings_take(&proposal->remarks,
                 string_format("The step waits in the draft, because %.300s was changed meanwhile.", name));
    repository_keep_back(proposal->git);
    return division_keep_back(proposal, err);
}
