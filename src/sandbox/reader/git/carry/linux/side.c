#include "sandbox/reader/git/carry/linux/side.h"

#include "core/base/digest.h"
#include "core/os/file.h"
#include "sandbox/reader/git/carry.h"
#include "sandbox/tree/workspace/roots.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FLAG_ASSUMED = 0x8000, FLAG_INTENT = 1 << 29, FLAG_SKIPPED = 1 << 30 };

/* A name that ends in a slash or an underscore is a prefix. The first with a word names the operation. */
static const struct {
    const char *name;
    const char *word;
} operation_names[] = {
    {"rebase-merge/", "rebase"},
    {"rebase-apply/", "rebase"},
    {"MERGE_HEAD", "merge"},
    {"REVERT_HEAD", "revert"},
    {"CHERRY_PICK_HEAD", "cherry-pick"},
    {"sequencer/", "cherry-pick"},
    {"BISECT_", "bisection"},
    {"REBASE_HEAD", NULL},
    {"MERGE_MSG", NULL},
    {"MERGE_MODE", NULL},
    {"MERGE_AUTOSTASH", NULL},
};

/* A reftable holds these, where other repositories have files. */
static const char *const root_refs[] = {"ORIG_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD",
                                        "MERGE_AUTOSTASH"};

/* What git's own commands read and write for the job. */
static const char *const managed_names[] = {"HEAD",      "index",           "sharedindex.", "refs/",
                                            "reftable/", "packed-refs",     "config",       "commondir",
                                            "shallow",   "logs/refs/stash", CARRY_SETTINGS};

void side_open(struct side *side, const struct plumbing *git, const char *common, const char *own)
{
    *side = (struct side){.git = *git, .common = common, .own = own, .directory = path_join(common, own)};
    side->git.directory = side->directory;
}

void side_free(struct side *side)
{
    struct map *maps[] = {&side->refs, &side->elsewhere, &side->files,  &side->index,
                          &side->tree, &side->skipped,   &side->assumed};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        texts_free(maps[i]);
    strings_free(&side->stash);
    free(side->directory);
    free(side->commit);
    *side = (struct side){0};
}

static bool side_name_matches(const char *name, const char *pattern)
{
    return strchr("/._", pattern[strlen(pattern) - 1]) ? string_starts(name, pattern) : string_equal(name, pattern);
}

static bool side_is_managed(const struct side *side, const char *name)
{
    const char *local = path_below(name, side->own);
    for (size_t i = 0; i < COUNT_OF(managed_names); i++)
        if (side_name_matches(local ? local : name, managed_names[i]))
            return true;
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree worker caps the depth of a copy */
static bool side_read_files(struct side *side, const char *folder)
{
    AUTO_FREE char *path = path_join(side->common, folder);
    AUTO_STRINGS struct strings leaves = {0};
    if (!folder_list(&leaves, path, side->git.err))
        return false;
    for (size_t i = 0; i < leaves.count; i++) {
        AUTO_FREE char *name = path_join(folder, leaves.items[i]);
        AUTO_FREE char *inner = path_join(side->common, name);
        AUTO_BUF struct buf content = {0};
        struct stat status;
        if (side_is_managed(side, name) || lstat(inner, &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode) ? !side_read_files(side, name)
                                    : !file_read(&content, inner, (size_t)status.st_size, side->git.err))
            return false;
        if (!S_ISDIR(status.st_mode))
            texts_set(&side->files, view_of(name), view_of(digest_of(buf_view(&content)).hex));
    }
    return true;
}

static bool side_read_head(struct side *side)
{
    AUTO_BUF struct buf names = {0};
    AUTO_BUF struct buf ids = {0};
    AUTO_BUF struct buf branch = {0};
    AUTO_FREE char *tables = path_join(side->common, "reftable");
    size_t count = access(tables, F_OK) == 0 ? COUNT_OF(root_refs) : 0;
    buf_append_string(&names, "HEAD\n");
    for (size_t i = 0; i < count; i++)
        buf_format(&names, "%s\n", root_refs[i]);
    if (plumbing_status(&branch, &side->git, VIEW(""), "symbolic-ref -q HEAD") > 1 ||
        !plumbing_run(&ids, &side->git, buf_view(&names), "cat-file --batch-check=%(objectname)"))
        return false;
    struct view rest = buf_view(&ids);
    struct view id = {0};
    side->commit = view_copy(view_split(&rest, '\n', &id) && view_find_byte(id, ' ') == NOT_FOUND ? id : VIEW(""));
    for (size_t i = 0; i < count && view_split(&rest, '\n', &id); i++)
        if (view_find_byte(id, ' ') == NOT_FOUND)
            texts_set(&side->refs, view_of(root_refs[i]), id);
    AUTO_FREE char *symbolic = string_format(SIDE_SYMBOLIC "%.*s", VIEW_ARGS(view_trim(buf_view(&branch))));
    texts_set(&side->refs, VIEW("HEAD"), view_of(branch.len ? symbolic : side->commit));
    return branch.len || *side->commit || error_set(side->git.err, ERROR_INVALID, "HEAD names no commit");
}

static bool side_read_stash(struct side *side)
{
    AUTO_BUF struct buf listing = {0};
    AUTO_STRINGS struct strings newest_first = {0};
    if (!plumbing_run(&listing, &side->git, VIEW(""), "log -g -z {} refs/stash --", "--format=%H %gs"))
        return false;
    struct view rest = buf_view(&listing);
    for (struct view entry; view_split(&rest, '\0', &entry);)
        strings_take(&newest_first, view_copy(entry));
    for (size_t i = newest_first.count; i-- > 0;)
        strings_add(&side->stash, newest_first.items[i]);
    return true;
}

static bool side_read_refs(struct side *side)
{
    AUTO_BUF struct buf listing = {0};
    if (!plumbing_run(&listing, &side->git, VIEW(""), "for-each-ref --format={}",
                      "%(refname) %(objectname) %(if)%(worktreepath)%(then)1%(else)0%(end) %(symref)"))
        return false;
    struct view branch = view_from(view_of(texts_get(&side->refs, "HEAD")), strlen(SIDE_SYMBOLIC));
    struct view rest = buf_view(&listing);
    bool stashed = false;
    for (struct view target, name, id, taken; view_split(&rest, '\n', &target);) {
        if (!view_split(&target, ' ', &name) || !view_split(&target, ' ', &id) || !view_split(&target, ' ', &taken))
            return error_set(side->git.err, ERROR_INVALID, "git's list of refs is malformed");
        AUTO_FREE char *symbolic = string_format(SIDE_SYMBOLIC "%.*s", VIEW_ARGS(target));
        if (view_is(name, "refs/stash"))
            stashed = true;
        else
            texts_set(&side->refs, name, target.len ? view_of(symbolic) : id);
        if (view_is(taken, "1") && !view_equal(name, branch))
            texts_set(&side->elsewhere, name, taken);
    }
    return !stashed || side_read_stash(side);
}

bool side_read(struct side *side)
{
    return side_read_head(side) && side_read_refs(side) && side_read_files(side, "");
}

/* Only this listing tells an intent to add from an empty file. Five lines follow each name, and end with the flags. */
bool side_read_index(struct side *side)
{
    AUTO_BUF struct buf listing = {0};
    if (!plumbing_run(&listing, &side->git, VIEW(""), "ls-files -z --stage --debug"))
        return false;
    struct view rest = buf_view(&listing);
    for (struct view header, name; view_split(&rest, '\t', &header) && view_split(&rest, '\0', &name);) {
        struct view flags_line = {0};
        size_t at = view_find(rest, VIEW("flags: "));
        rest = view_from(rest, at == NOT_FOUND ? rest.len : at + strlen("flags: "));
        if (!view_split(&rest, '\n', &flags_line))
            return error_set(side->git.err, ERROR_INVALID, "git's list of the index is malformed");
        unsigned long flags = strtoul(flags_line.data, NULL, 16);
        const char *earlier = map_get(&side->index, name);
        AUTO_FREE char *value = string_format("%s%.*s\n%s", earlier ? earlier : "", VIEW_ARGS(header),
                                              flags & FLAG_INTENT ? SIDE_INTENT : "");
        texts_set(&side->index, name, view_of(value));
        if (flags & FLAG_SKIPPED)
            texts_set(&side->skipped, name, VIEW("1"));
        if (flags & FLAG_ASSUMED)
            texts_set(&side->assumed, name, VIEW("1"));
    }
    return true;
}

bool side_read_tree(struct side *side)
{
    AUTO_BUF struct buf listing = {0};
    if (*side->commit && !plumbing_run(&listing, &side->git, VIEW(""), "ls-tree -r -z --full-tree {}", side->commit))
        return false;
    struct view rest = buf_view(&listing);
    for (struct view name, mode, type, id; view_split(&rest, '\0', &name);) {
        if (!view_split(&name, ' ', &mode) || !view_split(&name, ' ', &type) || !view_split(&name, '\t', &id))
            return error_set(side->git.err, ERROR_INVALID, "git's list of a tree is malformed");
        AUTO_FREE char *value = string_format("%.*s %.*s 0\n", VIEW_ARGS(mode), VIEW_ARGS(id));
        texts_set(&side->tree, name, view_of(value));
    }
    return true;
}

/* A ref's name is local to its work tree, and a file's starts at the common directory. */
static size_t side_find_operation(const struct side *side, const char *name)
{
    const char *local = map_has(&side->refs, view_of(name)) ? name : path_below(name, side->own);
    size_t at = 0;
    while (at < COUNT_OF(operation_names) && !(local && side_name_matches(local, operation_names[at].name)))
        at++;
    return at;
}

bool side_is_operation(const struct side *side, const char *name)
{
    return side_find_operation(side, name) < COUNT_OF(operation_names);
}

/* Collects the files and refs that show an operation to be under way. Returns the first of their rows. */
static size_t side_gather_operation(struct map *texts, const struct side *side)
{
    const struct map *maps[] = {&side->files, &side->refs};
    size_t first = COUNT_OF(operation_names);
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        size_t position = 0;
        for (const struct map_entry *entry; (entry = map_next(maps[i], &position));) {
            size_t row = side_find_operation(side, entry->key);
            if (row == COUNT_OF(operation_names) || !operation_names[row].word)
                continue;
            texts_set(texts, view_of(entry->key), view_of(entry->value));
            first = size_min(first, row);
        }
    }
    return first;
}

const char *side_operation(const struct side *side)
{
    AUTO_TEXTS struct map texts = {0};
    size_t row = side_gather_operation(&texts, side);
    return row < COUNT_OF(operation_names) ? operation_names[row].word : NULL;
}

bool side_shares_operation(const struct side *left, const struct side *right)
{
    AUTO_TEXTS struct map first = {0};
    AUTO_TEXTS struct map second = {0};
    AUTO_STRINGS struct strings different = {0};
    (void)side_gather_operation(&first, left);
    (void)side_gather_operation(&second, right);
    texts_compare(&different, &first, &second);
    return !different.count;
}

void side_list_tips(struct buf *out, const struct side *side, const char *prefix)
{
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&side->refs, &position));)
        if (!string_starts(entry->value, SIDE_SYMBOLIC) && !string_equal(entry->key, "ORIG_HEAD"))
            buf_format(out, "%s%s\n", prefix, (const char *)entry->value);
    for (size_t i = 0; i < side->stash.count; i++)
        buf_format(out, "%s%.*s\n", prefix, (int)strcspn(side->stash.items[i], " "), side->stash.items[i]);
}
