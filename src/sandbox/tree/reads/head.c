#include "sandbox/tree/reads/head.h"

#include "sandbox/tree/draft/catch_up.h"
#include "sandbox/tree/undo/undo_news.h"
#include "sandbox/tree/workspace/git_reader.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/read.h"
#include "sandbox/tree/workspace/resolve.h"

#include <string.h>

/* With reftable the file names this impossible branch, and the real one is elsewhere. */
#define HEAD_OF_REFTABLE "ref: refs/heads/.invalid"

enum { SHORTEST_HASH = 40, LONGEST_HASH = 64 };

/* Reading a file that has several names means a scan of the workspace, so that is done only when it has changed. */
static bool head_is_unchanged_link(struct tree *tree, const char *path)
{
    struct stat status;
    uint64_t earlier = tree->head_identity;
    tree->head_identity = lstat(path, &status) == 0 && status.st_nlink > 1 ? status_identity(&status) : 0;
    return earlier && earlier == tree->head_identity;
}

/* The branch, or with `*detached` the commit. Empty if HEAD names neither. */
static struct view head_parse(bool *detached, const struct buf *bytes)
{
    static const char branches[] = "ref: refs/heads/";
    struct view text = view_trim(buf_view(bytes));
    size_t digits = strspn(buf_string(bytes), "0123456789abcdef");
    *detached = digits == text.len && (digits == SHORTEST_HASH || digits == LONGEST_HASH);
    if (view_starts(text, branches))
        return view_slice(view_from(text, strlen(branches)), 0, KIB(1));
    return *detached ? text : VIEW("");
}

/* Only git can read a reftable, so it is asked when that has changed. A detached HEAD is not told. */
static void head_ask_git(struct tree *tree)
{
    AUTO_FREE char *folder = git_reader_directory(tree->layout);
    AUTO_FREE char *list = path_join(folder, "reftable/tables.list");
    struct stat status;
    uint64_t earlier = tree->tables_identity;
    tree->tables_identity = lstat(list, &status) == 0 ? status_identity(&status) : 0;
    if (earlier && earlier == tree->tables_identity)
        return;
    AUTO_BUF struct buf name = {0};
    buf_free(&tree->head);
    if (tree->tables_identity &&
        workspace_ask_git(tree->workspace, &name, &(struct git_question){.job = "head"}, &(struct error){0}))
        buf_format(&tree->head, "ref: %s", buf_string(&name));
}

/* A git directory outside the work tree is the last root, and a linked worktree has a HEAD of its own there. */
void head_read(struct tree *tree)
{
    size_t last = tree->layout->root_count - 1;
    AUTO_FREE char *path = string_format("%s%s/HEAD", tree->layout->roots[last].path, last ? "" : "/.git");
    if (head_is_unchanged_link(tree, path))
        return;
    AUTO_PLACE struct place place = {0};
    struct reading reading = {0};
    struct error err;
    if (!workspace_resolve(tree->workspace, &place, path, false, &err) ||
        !workspace_read(tree->workspace, &reading, &place, 1, &tree->rules, &err))
        buf_free(&reading.bytes);
    if (view_is(view_trim(buf_view(&reading.bytes)), HEAD_OF_REFTABLE)) {
        buf_free(&reading.bytes);
        tree->head_identity = 0;
        head_ask_git(tree);
        return;
    }
    buf_free(&tree->head);
    tree->head = reading.bytes;
    tree->tables_identity = 0;
}

struct view head_branch(const struct tree *tree)
{
    bool detached = false;
    struct view name = head_parse(&detached, &tree->head);
    return detached ? VIEW("") : name;
}

/* It tells even what it told last, because the gate may have heard otherwise from a second worker since. */
void head_tell(struct tree *tree)
{
    head_read(tree);
    bool detached = false;
    struct view name = head_parse(&detached, &tree->head);
    AUTO_JSON cJSON *notice = message_new("head");
    json_set_bool(notice, "detached", detached);
    peer_send(service_peer(tree->service), notice, name);
}

static void head_serve(void *context, struct task *task, struct message *order)
{
    /* A prompt is the person's word that work goes on here. If this fails, the turn's first step says why. */
    (void)!catch_up(context, CATCH_UP_TO_FOLLOW, &(struct error){0});
    drafting_stir(context);
    task_reply(task, NULL, undo_news_describe(context, order->json), VIEW(""));
}

const struct service_entry head_orders[] = {{"head", head_serve, false}, {0}};
