#include "sandbox/reader/git/carry/linux/replay.h"

#include "sandbox/tree/workspace/roots.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_REPLAYED = 500, STAGES = 3, MODE_LENGTH = 6 };

bool replay_descends(struct carry *carry, const char *commit, const char *ancestor)
{
    return *commit && *ancestor &&
           plumbing_run(NULL, &carry->result.git, VIEW(""), "merge-base --is-ancestor {} {}", ancestor, commit);
}

/* The id of a value that is one regular file, else NULL. */
static char *replay_file_id(const char *value)
{
    struct view text = view_of(value);
    if (!view_starts(text, "100") || !view_ends(text, " 0\n"))
        return NULL;
    return view_copy(view_slice(text, MODE_LENGTH + 1, text.len - strlen(" 0\n")));
}

bool replay_merge(char **merged, struct carry *carry, const char *base, const char *ours, const char *theirs)
{
    *merged = NULL;
    if (string_equal(base, ours) || string_equal(ours, theirs) || string_equal(base, theirs)) {
        *merged = string_copy(string_equal(base, ours) ? theirs : ours);
        return true;
    }
    const char *values[STAGES] = {ours, base, theirs};
    AUTO_STRINGS struct strings files = {0};
    for (size_t i = 0; i < STAGES; i++) {
        AUTO_FREE char *id = replay_file_id(values[i]);
        struct plumbing git = carry->result.git;
        strings_take(&files, string_format("%s/merge-%zu", carry->folder, i));
        git.output_file = files.items[i];
        /* A partial clone may lack the content. */
        if (!id || !plumbing_run(NULL, &git, VIEW(""), "cat-file blob {}", id))
            return true;
    }
    const struct plumbing *git = &carry->result.git;
    AUTO_BUF struct buf id = {0};
    if (!plumbing_run(NULL, git, VIEW(""), "merge-file -q {} {} {}", files.items[0], files.items[1], files.items[2]))
        return true;
    if (!plumbing_run(&id, git, VIEW(""), "hash-object -w --no-filters {}", files.items[0]))
        return false;
    *merged = string_format("%.*s %.*s 0\n", MODE_LENGTH, strncmp(base, ours, MODE_LENGTH) == 0 ? theirs : ours,
                            VIEW_ARGS(view_trim(buf_view(&id))));
    return true;
}

void replay_add_entry(struct buf *lines, const char *path, const char *old_value, const char *value)
{
    /* Mode 0 takes out every stage. The id that goes with it is not looked at. */
    if (*old_value) {
        const char *id = old_value + MODE_LENGTH + 1;
        buf_format(lines, "0 %.*s 0\t%s%c", (int)strcspn(id, " "), id, path, '\0');
    }
    struct view rest = view_ends(view_of(value), SIDE_INTENT) ? VIEW("") : view_of(value);
    for (struct view stage; view_split(&rest, '\n', &stage);)
        buf_format(lines, "%.*s\t%s%c", VIEW_ARGS(stage), path, '\0');
}

/* Settles the paths that read-tree left unmerged. */
static bool replay_settle(bool *clean, struct carry *carry, const struct plumbing *git)
{
    AUTO_BUF struct buf listing = {0};
    AUTO_BUF struct buf lines = {0};
    if (!plumbing_run(&listing, git, VIEW(""), "ls-files -z --unmerged"))
        return false;
    struct view rest = buf_view(&listing);
    while (rest.len) {
        AUTO_STRINGS struct strings values = {0};
        struct view name = {0};
        for (struct view header; values.count < STAGES && view_split(&rest, '\t', &header) &&
                                 header.data[header.len - 1] == (char)('1' + values.count);) {
            struct view earlier = name;
            if (view_split(&rest, '\0', &name) && earlier.len && !view_equal(earlier, name))
                break;
            strings_take(&values, string_format("%.*s0\n", (int)header.len - 1, header.data));
        }
        AUTO_FREE char *merged = NULL;
        AUTO_FREE char *path = view_copy(name);
        if (values.count == STAGES && !replay_merge(&merged, carry, values.items[0], values.items[1], values.items[2]))
            return false;
        if (!merged)
            return true;
        replay_add_entry(&lines, path, values.items[0], merged);
    }
    *clean = true;
    return !lines.len || plumbing_run(NULL, git, buf_view(&lines), "update-index -z --index-info");
}

/* Leaves `tree` empty at a conflict. */
static bool replay_tree(struct buf *tree, struct carry *carry, const char *parent, const char *commit, const char *onto)
{
    AUTO_FREE char *index = path_join(carry->folder, "replay-index");
    struct plumbing git = carry->result.git;
    bool clean = false;
    git.index = index;
    (void)unlink(index);
    if (!plumbing_run(NULL, &git, VIEW(""), "read-tree -i -m --aggressive {} {} {}", parent, onto, commit))
        return true;
    return replay_settle(&clean, carry, &git) &&
           (!clean || plumbing_run(tree, &git, VIEW(""), "write-tree --missing-ok"));
}

/* A signature would no longer hold, so it is left out. */
static void replay_rewrite(struct buf *out, struct view original, struct view tree, const char *parent)
{
    bool signature = false;
    size_t parents = 0;
    for (struct view line; view_split(&original, '\n', &line) && line.len;) {
        signature = view_starts(line, "gpgsig") || (signature && view_starts(line, " "));
        if (view_starts(line, "tree "))
            buf_format(out, "tree %.*s\n", VIEW_ARGS(tree));
        else if (view_starts(line, "parent ") && !parents++)
            buf_format(out, "parent %s\n", parent);
        else if (!signature)
            buf_format(out, "%.*s\n", VIEW_ARGS(line));
    }
    buf_append_byte(out, '\n');
    buf_append(out, original);
}

/* `ids` has a commit and its parents. Moves `*onto` on, or makes it NULL at a conflict. */
static bool replay_one(char **onto, struct carry *carry, struct view ids)
{
    const struct plumbing *git = &carry->result.git;
    struct view id = {0};
    struct view first_parent = {0};
    (void)(view_split(&ids, ' ', &id) && view_split(&ids, ' ', &first_parent));
    AUTO_FREE char *commit = view_copy(id);
    AUTO_FREE char *parent = view_copy(first_parent);
    AUTO_BUF struct buf tree = {0};
    AUTO_BUF struct buf earlier_trees = {0};
    AUTO_BUF struct buf original = {0};
    if (!replay_tree(&tree, carry, parent, commit, *onto) ||
        !plumbing_run(&earlier_trees, git, VIEW(""), "rev-parse {}^{tree} {}^{tree}", *onto, parent) ||
        !plumbing_run(&original, git, VIEW(""), "cat-file commit {}", commit))
        return false;
    if (!tree.len) {
        string_replace(onto, NULL);
        return true;
    }
    /* The person has committed the same change. A commit that was empty all along stays, as does a merge. */
    AUTO_FREE char *if_empty = string_format("tree %s", buf_string(&earlier_trees) + tree.len);
    if (!ids.len && view_starts(buf_view(&earlier_trees), buf_string(&tree)) &&
        !view_starts(buf_view(&original), if_empty))
        return true;
    AUTO_BUF struct buf rewritten = {0};
    AUTO_BUF struct buf made = {0};
    replay_rewrite(&rewritten, buf_view(&original), view_trim(buf_view(&tree)), *onto);
    if (!plumbing_run(&made, git, buf_view(&rewritten), "hash-object -w -t commit --stdin"))
        return false;
    free(*onto);
    *onto = view_copy(view_trim(buf_view(&made)));
    return true;
}

/* Leaves `commits` empty unless all are the draft's own, and the first follows `base` or a commit of `onto`. */
static bool replay_list(struct buf *commits, struct carry *carry, const char *base, const char *tip, const char *onto)
{
    const struct plumbing *git = &carry->draft.git;
    AUTO_BUF struct buf known = {0};
    AUTO_BUF struct buf own = {0};
    side_list_tips(&known, &carry->real, "^");
    if (!plumbing_run(commits, git, VIEW(""), "rev-list --first-parent --reverse --parents {} ^{} ^{} --", tip, base,
                      onto) ||
        !plumbing_run(&own, git, buf_view(&known),
                      "rev-list --first-parent --ignore-missing --stdin {} ^{} ^{} --not --remotes --", tip, base,
                      onto))
        return false;
    size_t count = view_count_byte(buf_view(commits), '\n');
    struct view first = view_slice(buf_view(commits), 0, view_find_byte(buf_view(commits), '\n'));
    AUTO_FREE char *parent = view_copy(view_slice(first, strlen(tip) + 1, 2 * strlen(tip) + 1));
    if (count > MAX_REPLAYED || count != view_count_byte(buf_view(&own), '\n') ||
        !(string_equal(parent, base) || (replay_descends(carry, parent, base) && replay_descends(carry, onto, parent))))
        buf_truncate(commits, 0);
    return true;
}

bool replay_commits(char **replayed, struct carry *carry, const char *base, const char *tip, const char *onto)
{
    AUTO_BUF struct buf commits = {0};
    *replayed = NULL;
    /* The person may have pruned the base, which is a conflict like any other. */
    if (!*base || !*onto || !replay_list(&commits, carry, base, tip, onto) || !commits.len)
        return true;
    *replayed = string_copy(onto);
    struct view rest = buf_view(&commits);
    for (struct view ids; *replayed && view_split(&rest, '\n', &ids);)
        if (!replay_one(replayed, carry, ids))
            return false;
    return true;
}
