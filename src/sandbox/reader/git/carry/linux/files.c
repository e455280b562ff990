/* Carries over the files that are no refs, index or config. Of these only a merge or rebase under way lands. */
#include "core/os/file.h"
#include "sandbox/reader/git/carry/linux/job.h"
#include "sandbox/tree/workspace/roots.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SHORTEST_ID = 4 };
#define MAX_FILE MIB(256)

/* Git's notes to itself, which nobody misses. */
static const char *const scribbles[] = {"logs",     "ORIG_HEAD",  "FETCH_HEAD", "AUTO_MERGE", "MERGE_RR",
                                        "rr-cache", "SQUASH_MSG", "info/refs",  "lfs",        "gc.pid",
                                        "gc.log",   "branches",   "description"};

static bool files_is_scribble(const struct side *side, const char *name)
{
    const char *local = path_below(name, side->own);
    for (size_t i = 0; i < COUNT_OF(scribbles); i++)
        if (path_within(local ? local : name, scribbles[i]))
            return true;
    return side_is_operation(side, name) || view_ends(view_of(name), ".sample");
}

/* The person's git will go on with whatever commits these words name, so those are imported and judged. */
static void files_gather_mentions(struct carry *carry, struct view content)
{
    for (struct view line; view_split(&content, '\n', &line);)
        for (struct view word; !view_starts(line, "#") && view_split(&line, ' ', &word);) {
            AUTO_FREE char *text = view_copy(view_trim(word));
            if (strlen(text) >= SHORTEST_ID && !text[strspn(text, "0123456789abcdefABCDEF")])
                buf_format(&carry->mentioned, "%s^{commit}\n", text);
        }
}

/* Empty folders go with their last file, since git takes one such as rebase-merge for an operation under way. */
static void files_remove(const char *common, const char *name)
{
    AUTO_FREE char *path = path_join(common, name);
    (void)unlink(path);
    for (char *slash; (slash = strrchr(path, '/')) > path + strlen(common);) {
        *slash = '\0';
        if (rmdir(path) != 0)
            return;
    }
}

static bool files_copy(struct carry *carry, const char *name)
{
    AUTO_FREE char *from = path_join(carry->draft.common, name);
    AUTO_FREE char *to = path_join(carry->result.common, name);
    AUTO_BUF struct buf content = {0};
    struct stat status;
    if (lstat(from, &status) != 0 || !S_ISREG(status.st_mode)) {
        files_remove(carry->result.common, name);
        return true;
    }
    if (!file_read(&content, from, MAX_FILE, carry->err))
        return false;
    /* A log of the draft's may be in the way of one of the person's, and is not worth a failure. */
    if (!carry->landing) {
        (void)(carry_write(to, buf_view(&content), NULL) && chmod(to, (status.st_mode & 0755) | 0600) == 0);
        return true;
    }
    if (view_find(buf_view(&content), VIEW("refs/replace/")) != NOT_FOUND)
        return error_set(carry->err, ERROR_INVALID, "%s names a replacement ref", name);
    files_gather_mentions(carry, buf_view(&content));
    return carry_write(to, buf_view(&content), carry->err);
}

/* The draft has a branch's whole log once it has moved that branch. The real one shows in its place when the branch is
 * no longer where the draft put it, or the real one is there too. */
static bool files_follow_branch_logs(struct carry *carry)
{
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&carry->result.files, &position));)
        if (string_starts(entry->key, "logs/refs/") && !map_has(&carry->real.files, view_of(entry->key)))
            files_remove(carry->result.common, entry->key);
    position = 0;
    for (const struct map_entry *entry; (entry = map_next(&carry->draft.files, &position));) {
        const char *ref = entry->key + strlen("logs/");
        const char *value = string_starts(entry->key, "logs/refs/") ? texts_get(&carry->draft.refs, ref) : "";
        if (*value && string_equal(value, texts_get(&carry->result.refs, ref)) &&
            !string_equal(value, texts_get(&carry->real.refs, ref)) && !files_copy(carry, entry->key))
            return false;
    }
    return true;
}

bool carry_files(struct carry *carry)
{
    AUTO_STRINGS struct strings names = {0};
    bool under_way = side_operation(&carry->draft) != NULL;
    texts_compare(&names, &carry->base.files, &carry->draft.files);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        const char *real = texts_get(&carry->real.files, name);
        bool gone = !*texts_get(&carry->draft.files, name);
        if (string_starts(name, "logs/refs/"))
            continue;
        bool lands = side_is_operation(&carry->draft, name) && (under_way || gone);
        if (carry->landing && !lands && !files_is_scribble(&carry->draft, name) &&
            !(carry->fresh && string_equal(name, "info/exclude")))
            carry_say(carry, CARRY_STAYS, "%s", name);
        if ((lands || !carry->landing) && string_equal(real, texts_get(&carry->base.files, name)) &&
            !files_copy(carry, name))
            return false;
    }
    return side_read(&carry->result) && (carry->landing || files_follow_branch_logs(carry));
}

/* A shallow fetch adds commits without their parents. No commit that the person has loses its history that way. */
bool carry_shallow(struct carry *carry)
{
    AUTO_FREE char *from = path_join(carry->draft.common, "shallow");
    AUTO_FREE char *to = path_join(carry->result.common, "shallow");
    AUTO_BUF struct buf claimed = {0};
    AUTO_BUF struct buf found = {0};
    AUTO_BUF struct buf content = {0};
    struct plumbing real = carry->real.git;
    real.borrowed[1] = real.borrowed[2] = NULL;
    if (!file_read(&claimed, from, MAX_FILE, NULL))
        return true;
    if (!plumbing_run(&found, &real, buf_view(&claimed), "cat-file --batch-check=%(objectname)"))
        return false;
    (void)!file_read(&content, to, MAX_FILE, NULL);
    size_t length = content.len;
    struct view rest = buf_view(&found);
    for (struct view verdict, id; view_split(&rest, '\n', &verdict);)
        if (view_split(&verdict, ' ', &id) && view_is(verdict, "missing") &&
            view_find(buf_view(&content), id) == NOT_FOUND)
            buf_format(&content, "%.*s\n", VIEW_ARGS(id));
    return content.len == length || carry_write(to, buf_view(&content), carry->err);
}
