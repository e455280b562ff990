#include "sandbox/tree/changes/edits.h"

#include "core/proto/git_part.h"
#include "sandbox/tree/changes/proposal.h"
#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/workspace/attributes.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/read.h"
#include "sandbox/tree/workspace/resolve.h"
#include "sandbox/tree/workspace/use.h"

enum { MAX_CHANGES = 1000, NEW_FILE_MODE = 0666 };

static bool edits_check_expectation(const struct change *change, const char *expect, struct error *err)
{
    const char *name = change->place.name;
    bool exists = change->before.kind != NODE_ABSENT;
    if (change->before.kind == NODE_FOLDER)
        return error_set(err, ERROR_INVALID, "%s is a folder, not a file", *name ? name : ".");
    if (!exists && change->after.kind == NODE_ABSENT)
        return error_set(err, ERROR_NOT_FOUND, "%s does not exist", name);
    if (!expect && change->after.kind == NODE_ABSENT)
        return true;
    if (string_equal(expect, "absent"))
        return !exists || error_set(err, ERROR_STALE, "%s already exists; read all of it before replacing it", name);
    if (!exists || !change->before.digest.hex[0] || !string_equal(expect, change->before.digest.hex))
        return error_set(err, ERROR_STALE, "%s changed since it was read; read it again", name);
    return true;
}

/* A hard link is as unreadable as its strictest name. Once changed, undo would bring its content back as a file of its
 * own, which anyone may read. */
static bool edits_check_other_names(const struct proposal *proposal, const struct change *change, struct error *err)
{
    struct tree *tree = proposal->tree;
    if (change->before.kind != NODE_FILE || !change->use.linked)
        return true;
    struct reading reading = {0};
    bool readable = workspace_read(&tree->view, &reading, &change->place, 1, &tree->rules, err);
    buf_free(&reading.bytes);
    if (readable || err->kind != ERROR_DENIED)
        return readable;
    struct ruling why;
    ruling_give(&why, "built-in", RULE_HARD_LINK, "");
    cJSON *report = report_new_refusal("violation", change->after.kind == NODE_ABSENT ? "remove" : "write", why.rule,
                                       change->place.name);
    json_set_view(report, "message", view_of(err->message));
    task_report(proposal->task, report, VIEW(""));
    return false;
}

/* Of a file that may not be read, nothing is learnt, not even whether a guess at its digest is right. The judge then
 * refuses the change, unless it creates a hidden file. */
static bool edits_look_before(const struct proposal *proposal, struct change *change, const char *expect,
                              struct error *err)
{
    struct tree *tree = proposal->tree;
    if (change->place.root == ROOT_OUTSIDE)
        return true;
    enum path_class class =
        workspace_classify(tree->workspace, &tree->rules, change->place.name, change->place.folder, NULL);
    if (class == PATH_DENIED)
        return true;
    /* It would move a ref or stage content without that being judged. What is guarded there asks, with its diff. */
    if (tree->draft && path_is_readable(class) && git_part_of(change->place.name, &(struct view){0}) != GIT_PART_NONE &&
        class != PATH_SEALED && path_classify_change(&tree->rules, change, NULL) != PATH_GUARDED)
        return error_set(err, ERROR_INVALID, "%s is one of git's own records; change it with a git command",
                         change->place.name);
    if (!workspace_examine(&tree->view, &change->before, &change->place, err))
        return false;
    if (class == PATH_HIDDEN && change->before.kind != NODE_ABSENT) {
        change->before = (struct node){.kind = change->before.kind};
        return true;
    }
    if (class == PATH_SEALED || json_true(proposal->order, "plan"))
        return true;
    workspace_find_use(tree->workspace, &(struct changes){change, 1});
    return edits_check_other_names(proposal, change, err) && edits_check_expectation(change, expect, err);
}

/* A path that leaves the workspace gives a place that the judge denies. */
static bool edits_resolve(struct tree *tree, struct place *place, const char *path, bool follow, struct error *err)
{
    if (workspace_resolve(&tree->view, place, path, follow, err))
        return true;
    if (err->kind != ERROR_DENIED)
        return false;
    *place = (struct place){.root = ROOT_OUTSIDE, .name = string_copy(path)};
    return true;
}

static bool edits_parse_change(const struct proposal *proposal, struct change *change, const cJSON *item,
                               struct view *contents, struct error *err)
{
    bool remove = json_true(item, "remove");
    int64_t length = json_integer(item, "length", 0);
    if (length < 0 || (uint64_t)length > contents->len)
        return error_set(err, ERROR_INVALID, "the change's content is missing");
    if ((uint64_t)length > WORKSPACE_MAX_FILE)
        return error_set(err, ERROR_INVALID, "a file of more than %zu MiB cannot be written", WORKSPACE_MAX_FILE >> 20);
    if (!edits_resolve(proposal->tree, &change->place, json_text(item, "path"), !remove, err))
        return false;
    struct view content = view_slice(*contents, 0, (size_t)length);
    *contents = view_from(*contents, content.len);
    if (!remove) {
        buf_append(&change->content, content);
        change->after =
            (struct node){.kind = NODE_FILE, .mode = NEW_FILE_MODE, .size = content.len, .digest = digest_of(content)};
    }
    if (!edits_look_before(proposal, change, json_string(item, "expect"), err))
        return false;
    if (!remove && change->before.kind == NODE_FILE)
        change->after.mode = change->before.mode;
    return true;
}

/* A file that moves takes the mode and the attributes of the removal before it. Whoever may read a file that is made
 * executable may run it. */
static void edits_settle_mode(struct tree *tree, struct change *change, const struct change *previous,
                              const cJSON *item)
{
    if (change->after.kind != NODE_FILE)
        return;
    if (json_true(item, "moved") && previous && previous->before.kind == NODE_FILE) {
        change->after.mode = previous->before.mode & 0777;
        change->exact_mode = true;
        change->attributes = workspace_attributes(tree->workspace, &previous->place);
    }
    if (json_true(item, "executable"))
        change->after.mode |= (change->after.mode & 0444) >> 2;
    else if (json_get(item, "executable"))
        change->after.mode &= ~0111U;
}

static bool edits_parse_changes(struct proposal *proposal, struct view contents, struct error *err)
{
    struct changes *changes = &proposal->changes;
    AUTO_STRINGS struct strings names = {0};
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, json_array(proposal->order, "changes")) {
        if (changes->count == MAX_CHANGES)
            return error_set(err, ERROR_INVALID, "one call can change at most %d files", MAX_CHANGES);
        struct change *change = ARRAY_PUSH(changes->items, changes->count);
        if (!edits_parse_change(proposal, change, item, &contents, err))
            return false;
        edits_settle_mode(proposal->tree, change, changes->count > 1 ? change - 1 : NULL, item);
        if (strings_contain(&names, change->place.name))
            return error_set(err, ERROR_INVALID, "%s is named twice in one change", change->place.name);
        strings_add(&names, change->place.name);
    }
    return changes->count > 0 || error_set(err, ERROR_INVALID, "the change names no file");
}

void edits_propose(void *context, struct task *task, struct message *order)
{
    struct proposal *proposal = proposal_new(context, task, order, PROPOSAL_EDIT);
    struct error err;
    if (proposal_begin_step(proposal, &err) && edits_parse_changes(proposal, buf_view(&order->body), &err))
        proposal_offer(proposal);
    else
        proposal_end(proposal, &err, NULL);
}
