/* Takes from the draft's objects those that the result needs. A command can store any content under any id, so they go
 * through a pack, whose index git computes from the content. What was forged is then missing. */
#include "core/os/file.h"
#include "sandbox/reader/git/carry/linux/job.h"
#include "sandbox/tree/workspace/roots.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Git's own fetch draws the line here too. */
enum { MAX_LOOSE = 100, PACK_HEADER = 12 };

/* Appends a line for each commit that the result has come to name. */
static bool import_list_tips(struct buf *tips, const struct carry *carry)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_BUF struct buf found = {0};
    texts_compare(&names, &carry->real.refs, &carry->result.refs);
    for (size_t i = 0; i < names.count; i++) {
        const char *value = texts_get(&carry->result.refs, names.items[i]);
        if (*value && !string_starts(value, SIDE_SYMBOLIC))
            buf_format(tips, "%s\n", value);
    }
    for (size_t i = 0; i < carry->result.stash.count; i++) {
        const char *entry = carry->result.stash.items[i];
        if (!strings_contain(&carry->real.stash, entry))
            buf_format(tips, "%.*s\n", (int)strcspn(entry, " "), entry);
    }
    if (carry->mentioned.len &&
        !plumbing_run(&found, &carry->result.git, buf_view(&carry->mentioned), "cat-file --batch-check=%(objectname)"))
        return false;
    struct view rest = buf_view(&found);
    for (struct view id; view_split(&rest, '\n', &id);)
        if (view_find_byte(id, ' ') == NOT_FOUND)
            buf_format(tips, "%.*s\n", VIEW_ARGS(id));
    return true;
}

/* Appends a line with a caret for each commit that the real side has. A ref of the person's may be broken. */
static bool import_list_known(struct buf *known, const struct carry *carry)
{
    AUTO_BUF struct buf claimed = {0};
    AUTO_BUF struct buf found = {0};
    struct plumbing git = carry->real.git;
    git.borrowed[1] = git.borrowed[2] = NULL;
    side_list_tips(&claimed, &carry->real, "");
    if (!plumbing_run(&found, &git, buf_view(&claimed), "cat-file --batch-check=^%(objectname)"))
        return false;
    struct view rest = buf_view(&found);
    for (struct view line; view_split(&rest, '\n', &line);)
        if (view_starts(line, "^"))
            buf_format(known, "%.*s\n", VIEW_ARGS(line));
    return true;
}

static void import_list_staged(struct buf *ids, const struct carry *carry)
{
    for (size_t i = 0; i < carry->staged.count; i++) {
        const char *value = texts_get(&carry->result.index, carry->staged.items[i]);
        struct view rest = view_of(value);
        if (string_equal(value, texts_get(&carry->result.tree, carry->staged.items[i])))
            continue;
        for (struct view stage, mode, id; view_split(&rest, '\n', &stage);)
            if (view_split(&stage, ' ', &mode) && view_split(&stage, ' ', &id) && !view_is(mode, "160000"))
                buf_format(ids, "%.*s\n", VIEW_ARGS(id));
    }
}

static uint32_t import_count(const char *pack)
{
    unsigned char header[PACK_HEADER] = {0};
    AUTO_FD int fd = open(pack, O_RDONLY | O_CLOEXEC);
    uint32_t count = 0;
    (void)!read(fd, header, sizeof header);
    for (size_t i = PACK_HEADER - sizeof count; i < PACK_HEADER; i++)
        count = count << 8 | header[i];
    return count;
}

/* Unpacking does not look at the real objects: one that is there unreferenced may be pruned before the landing. */
static bool import_pack(struct carry *carry, const char *pack, const char *imported)
{
    uint32_t count = import_count(pack);
    AUTO_FREE char *checked = path_join(carry->folder, "checked");
    struct plumbing git = carry->result.git;
    git.input_file = pack;
    git.objects = count > MAX_LOOSE ? imported : checked;
    git.borrowed[1] = git.borrowed[2] = NULL;
    if (!count)
        return true;
    if (!folder_create(checked, carry->err) ||
        !plumbing_run(NULL, &git, VIEW(""), "index-pack --stdin --fsck-objects --threads=1"))
        return false;
    git.objects = imported;
    git.borrowed[0] = NULL;
    return count > MAX_LOOSE || plumbing_run(NULL, &git, VIEW(""), "unpack-objects -q");
}

bool carry_import(struct carry *carry, struct buf *tips)
{
    AUTO_FREE char *pack = path_join(carry->folder, "import.pack");
    AUTO_FREE char *imported = path_join(carry->folder, CARRY_IMPORTED);
    AUTO_BUF struct buf wanted = {0};
    struct plumbing *git = &carry->result.git;
    if (!import_list_tips(tips, carry) || !folder_create(imported, carry->err))
        return false;
    buf_append(&wanted, buf_view(tips));
    import_list_staged(&wanted, carry);
    bool any = wanted.len;
    AUTO_BUF struct buf known = {0};
    if (any && !import_list_known(&known, carry))
        return false;
    buf_append(&wanted, buf_view(&known));
    buf_append(tips, buf_view(&known));
    struct plumbing packing = *git;
    packing.output_file = pack;
    if (any && (!plumbing_run(NULL, &packing, buf_view(&wanted), "pack-objects -q --revs --stdout") ||
                !import_pack(carry, pack, imported)))
        return false;
    carry->imported = string_copy(imported);
    git->objects = carry->imported;
    git->borrowed[1] = git->borrowed[2] = NULL;
    return !any || plumbing_run(NULL, git, buf_view(&wanted), "rev-list --objects --quiet --stdin") ||
           error_prefix(carry->err, "an object is missing, or does not hold what its id says");
}
