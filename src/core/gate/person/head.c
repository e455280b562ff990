#include "core/gate/person/head.h"

#include <string.h>

enum { LONGEST_BRANCH = 256, SHORTEST_HASH = 40, LONGEST_HASH = 64 };

static bool head_may_have_moved(enum event_kind kind)
{
    return kind == EVENT_RUN_START || kind == EVENT_SESSION || kind == EVENT_TURN_START || kind == EVENT_TURN_END ||
           kind == EVENT_APPROVAL_REQUEST || kind == EVENT_EXEC_END || kind == EVENT_LANDING;
}

/* A git directory outside the work tree is the last root, and a linked worktree has a HEAD of its own there. */
static bool head_read(struct reading *reading, struct run *run)
{
    const struct workspace_ops *files = run->parts->workspace;
    size_t last = run->layout->root_count - 1;
    AUTO_FREE char *path = string_format("%s/HEAD", last ? run->layout->roots[last].path : ".git");
    AUTO_PLACE struct place place = {0};
    struct error err;
    return files->resolve(run->workspace, &place, path, false, &err) &&
           files->read(run->workspace, reading, &place, 1, &run->rules, &err);
}

void head_describe(void *context, cJSON *event, struct view body)
{
    (void)body;
    struct run *run = context;
    static const char branches[] = "ref: refs/heads/";
    if (!run->layout || !head_may_have_moved(event_of(event)->kind))
        return;
    cJSON *head = json_set(event, "head", json_new_object());
    struct reading reading = {0};
    bool read = head_read(&reading, run);
    AUTO_BUF struct buf bytes = reading.bytes;
    struct view text = read ? view_trim(buf_view(&bytes)) : VIEW("");
    size_t digits = read ? strspn(buf_string(&bytes), "0123456789abcdef") : 0;
    /* With reftable the file names this impossible branch, and the real one is elsewhere. */
    if (view_starts(text, branches) && !view_is(text, "ref: refs/heads/.invalid"))
        json_set_view(head, "branch", view_slice(view_from(text, strlen(branches)), 0, LONGEST_BRANCH));
    else if (digits == text.len && (digits == SHORTEST_HASH || digits == LONGEST_HASH))
        json_set_view(head, "commit", text);
    if (event_of(event)->kind == EVENT_RUN_START)
        json_set_string(event, "branch", json_string(head, "branch"));
}
