#include "sandbox/tree/reads/head.h"

#include "sandbox/tree/confinement.h"
#include "sandbox/tree/undo/undo_news.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/read.h"
#include "sandbox/tree/workspace/resolve.h"

#include <string.h>

enum { SHORTEST_HASH = 40, LONGEST_HASH = 64 };

/* Reading a file that has several names means a scan of the workspace, so that is done only when it has changed. */
static bool head_is_unchanged_link(struct tree *tree, const char *path)
{
    struct stat status;
    uint64_t earlier = tree->head_identity;
    tree->head_identity = lstat(path, &status) == 0 && status.st_nlink > 1 ? status_identity(&status) : 0;
    return earlier && earlier == tree->head_identity;
}

static void head_parse(cJSON *notice, const struct buf *bytes)
{
    static const char branches[] = "ref: refs/heads/";
    struct view text = view_trim(buf_view(bytes));
    size_t digits = strspn(buf_string(bytes), "0123456789abcdef");
    /* With reftable the file names this impossible branch, and the real one is elsewhere. */
    if (view_starts(text, branches) && !view_is(text, "ref: refs/heads/.invalid"))
        json_set_view(notice, "branch", view_slice(view_from(text, strlen(branches)), 0, KIB(1)));
    else if (digits == text.len && (digits == SHORTEST_HASH || digits == LONGEST_HASH))
        json_set_view(notice, "commit", text);
}

/* A git directory outside the work tree is the last root, and a linked worktree has a HEAD of its own there. */
void head_tell_if_moved(struct tree *tree)
{
    size_t last = tree->layout->root_count - 1;
    AUTO_FREE char *path = string_format("%s%s/HEAD", tree->layout->roots[last].path, last ? "" : "/.git");
    if (head_is_unchanged_link(tree, path))
        return;
    AUTO_JSON cJSON *notice = message_new("head");
    AUTO_PLACE struct place place = {0};
    struct reading reading = {0};
    struct error err;
    if (workspace_resolve(tree->workspace, &place, path, false, &err) &&
        workspace_read(tree->workspace, &reading, &place, 1, &tree->rules, &err))
        head_parse(notice, &reading.bytes);
    buf_free(&reading.bytes);
    AUTO_BUF struct buf earlier = tree->head;
    tree->head = (struct buf){0};
    json_write(&tree->head, notice);
    if (!view_equal(buf_view(&earlier), buf_view(&tree->head)))
        peer_send(service_peer(tree->service), notice, VIEW(""));
}

static void head_serve(void *context, struct task *task, struct message *order)
{
    confinement_check(context);
    task_reply(task, NULL, undo_news_describe(context, order->json), VIEW(""));
}

const struct service_entry head_orders[] = {{"head", head_serve, false}, {0}};
