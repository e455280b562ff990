/* Lists each version of a file that a landing brings: in a new commit, on a branch that moves, or in the index. */
#include "core/base/digest.h"
#include "core/os/file.h"
#include "core/proto/fields.h"
#include "sandbox/reader/git/carry/linux/job.h"
#include "sandbox/reader/git/linux/commits.h"
#include "sandbox/tree/workspace/roots.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Beyond the first number, as in a fetched history, only each path's newest version is listed. */
enum { MAX_EVERY_VERSION = 2000, MAX_VERSIONS = 200000, MODE_LENGTH = 6, MAX_HEADER = 128 };

struct version {
    char *path;
    char *where;
    char *sides[2]; /* "MODE ID", before and after; "" where the file is absent */
    bool from_real;
};

struct versions {
    struct carry *carry;
    struct version *items;
    size_t count;
    struct map seen;
    struct map blobs; /* texts by id: the fields of CARRY_VERSION that follow the mode */
};

static void version_free(struct version *version)
{
    free(version->path);
    free(version->where);
    free(version->sides[0]);
    free(version->sides[1]);
}

static void versions_free(struct versions *versions)
{
    for (size_t i = 0; i < versions->count; i++)
        version_free(&versions->items[i]);
    free(versions->items);
    map_free(&versions->seen, NULL);
    texts_free(&versions->blobs);
}

/* "MODE ID" of a value's first line. */
static struct view versions_side_of(struct view value)
{
    size_t end = view_find_byte(value, '\n');
    return end == NOT_FOUND ? VIEW("") : view_slice(value, 0, end - strlen(" 0"));
}

static void versions_add(struct versions *versions, struct view path, struct view where, struct view before,
                         struct view after)
{
    const char *committed = map_get(&versions->carry->real.tree, path);
    bool from_real = view_is(where, "index") || view_equal(before, versions_side_of(view_of(committed)));
    AUTO_FREE char *key = string_format("%d %.*s\t%.*s", from_real, VIEW_ARGS(after), VIEW_ARGS(path));
    if (map_has(&versions->seen, view_of(key)))
        return;
    (void)map_slot(&versions->seen, view_of(key));
    /* What the gate is told of the same content twice, it shows twice. */
    *key = '0';
    if (from_real && map_has(&versions->seen, view_of(key)))
        return;
    *ARRAY_PUSH(versions->items, versions->count) =
        (struct version){view_copy(path), view_copy(where), {view_copy(before), view_copy(after)}, from_real};
}

static void versions_add_staged(struct versions *versions)
{
    const struct carry *carry = versions->carry;
    for (size_t i = 0; i < carry->staged.count; i++) {
        const char *path = carry->staged.items[i];
        struct view value = view_of(texts_get(&carry->result.index, path));
        struct view before = versions_side_of(view_of(texts_get(&carry->real.index, path)));
        if (view_is(value, texts_get(&carry->result.tree, path)))
            continue;
        do {
            versions_add(versions, view_of(path), VIEW("index"), before, versions_side_of(value));
            value = view_from(value, value.len ? view_find_byte(value, '\n') + 1 : 0);
        } while (value.len && !view_is(value, SIDE_INTENT));
    }
}

/* A line for each new commit with its first parent, newest first, and one for each branch with where it stood. */
static bool versions_list_pairs(struct buf *pairs, const struct carry *carry, struct view tips)
{
    AUTO_BUF struct buf commits = {0};
    AUTO_STRINGS struct strings names = {0};
    if (!view_starts(tips, "^") && tips.len &&
        !plumbing_run(&commits, &carry->result.git, tips, "rev-list --topo-order --parents --stdin"))
        return false;
    struct view rest = buf_view(&commits);
    for (struct view line; view_split(&rest, '\n', &line);) {
        size_t length = view_find_byte(line, ' ');
        buf_format(pairs, "%.*s\n", VIEW_ARGS(length == NOT_FOUND ? line : view_slice(line, 0, 2 * length + 1)));
    }
    texts_compare(&names, &carry->real.refs, &carry->result.refs);
    for (size_t i = 0; i < names.count; i++) {
        const char *before = texts_get(&carry->real.refs, names.items[i]);
        const char *after = texts_get(&carry->result.refs, names.items[i]);
        if (string_starts(names.items[i], "refs/heads/") && *before && *after && !string_starts(before, SIDE_SYMBOLIC))
            buf_format(pairs, "%s %s\n", after, before);
    }
    return true;
}

static char *versions_join_side(struct view mode, struct view id)
{
    return view_is(mode, "000000") ? string_copy("") : string_format("%.*s %.*s", VIEW_ARGS(mode), VIEW_ARGS(id));
}

static bool versions_add_pairs(struct versions *versions, struct view pairs)
{
    struct carry *carry = versions->carry;
    AUTO_BUF struct buf listing = {0};
    if (!plumbing_run(&listing, &carry->result.git, pairs,
                      "diff-tree --stdin -r -z --raw --root --no-renames --no-abbrev --ignore-submodules=none"))
        return false;
    struct view rest = buf_view(&listing);
    struct view commit = {0};
    for (struct view header, path, parts[4]; view_split(&rest, '\0', &header);) {
        if (!view_starts(header, ":")) {
            commit = view_slice(header, 0, SHORT_ID);
            continue;
        }
        header = view_from(header, 1);
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            if (!view_split(&header, ' ', &parts[i]))
                return error_set(carry->err, ERROR_INVALID, "git's list of changes is malformed");
        AUTO_FREE char *before = versions_join_side(parts[0], parts[2]);
        AUTO_FREE char *after = versions_join_side(parts[1], parts[3]);
        if (view_split(&rest, '\0', &path))
            versions_add(versions, path, commit, view_of(before), view_of(after));
    }
    return true;
}

static bool versions_add_committed(struct versions *versions, struct view tips)
{
    struct carry *carry = versions->carry;
    AUTO_BUF struct buf pairs = {0};
    return versions_list_pairs(&pairs, carry, tips) &&
           (!pairs.len || ((carry->real.tree.count || side_read_tree(&carry->real)) &&
                           versions_add_pairs(versions, buf_view(&pairs))));
}

static void versions_keep_newest(struct versions *versions, struct buf *text)
{
    struct map paths = {0};
    size_t kept = 0;
    for (size_t i = 0; i < versions->count; i++) {
        struct version *version = &versions->items[i];
        struct version **newest = (struct version **)map_slot(&paths, view_of(version->path));
        if (*newest) {
            (*newest)->from_real = false;
            version_free(version);
            continue;
        }
        *newest = &versions->items[kept++];
        **newest = *version;
    }
    if (kept < versions->count)
        buf_format(text, "earlier versions of these files, which are not shown: %zu\n", versions->count - kept);
    versions->count = kept;
    map_free(&paths, NULL);
}

static bool versions_hash(struct digest *digest, int fd, off_t offset, uint64_t size)
{
    AUTO_FREE char *block = memory_resize(NULL, KIB(64), 1);
    struct hasher *hasher = hasher_new();
    for (ssize_t count; size && (count = pread(fd, block, size_min(size, KIB(64)), offset)) > 0; offset += count) {
        hasher_add(hasher, (struct view){block, (size_t)count});
        size -= (uint64_t)count;
    }
    *digest = hasher_finish(hasher);
    return !size;
}

/* Each blob follows a line with its id and size. A partial clone may lack one. */
static bool versions_index_blobs(struct versions *versions, const char *path)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    char header[MAX_HEADER];
    off_t offset = 0;
    ssize_t count;
    while ((count = pread(fd, header, sizeof header, offset)) > 0) {
        struct view rest = {header, (size_t)count};
        struct view line = {0};
        struct view id = {0};
        struct digest digest;
        uint64_t size;
        offset += view_split(&rest, '\n', &line) ? (off_t)line.len + 1 : count;
        if (!view_split(&line, ' ', &id) || !view_to_number(line, &size))
            continue;
        if (!versions_hash(&digest, fd, offset, size))
            break;
        AUTO_BUF struct buf fields = {0};
        AUTO_FREE char *start = string_format("%lld", (long long)offset);
        field_add(&fields, line);
        field_add(&fields, view_of(digest.hex));
        field_add(&fields, view_of(start));
        texts_set(&versions->blobs, id, buf_view(&fields));
        offset += (off_t)size + 1;
    }
    return count == 0 || error_set(versions->carry->err, ERROR_FAILED, "cannot read %s", path);
}

static bool versions_read_blobs(struct versions *versions)
{
    AUTO_FREE char *path = path_join(versions->carry->folder, CARRY_BLOBS);
    AUTO_BUF struct buf ids = {0};
    for (size_t i = 0; i < 2 * versions->count; i++) {
        const char *side = versions->items[i / 2].sides[i % 2];
        struct view id = view_from(view_of(side), MODE_LENGTH + 1);
        if (!id.len || string_starts(side, "160000") || map_has(&versions->blobs, id))
            continue;
        texts_set(&versions->blobs, id, VIEW("1:00:1:0"));
        buf_format(&ids, "%.*s\n", VIEW_ARGS(id));
    }
    struct plumbing git = versions->carry->result.git;
    git.output_file = path;
    return plumbing_run(NULL, &git, buf_view(&ids), "cat-file --batch={}", "%(objectname) %(objectsize)") &&
           versions_index_blobs(versions, path);
}

static void versions_answer(struct versions *versions, const struct version *version)
{
    AUTO_BUF struct buf fields = {0};
    field_add(&fields, view_of(version->path));
    field_add(&fields, view_of(version->where));
    field_add(&fields, view_of(version->from_real ? "1" : ""));
    for (size_t i = 0; i < COUNT_OF(version->sides); i++) {
        struct view side = view_of(version->sides[i]);
        struct view id = view_from(side, MODE_LENGTH + 1);
        const char *blob = map_get(&versions->blobs, id);
        field_add(&fields, view_slice(side, 0, MODE_LENGTH));
        buf_append_string(&fields, blob ? blob : "");
        if (blob)
            continue;
        field_add(&fields, VIEW("0"));
        field_add(&fields, id);
        field_add(&fields, VIEW("0"));
    }
    field_add_tagged(&versions->carry->answer, CARRY_VERSION, buf_view(&fields));
}

static bool versions_answer_all(struct versions *versions)
{
    if (versions->count > MAX_VERSIONS)
        return error_set(versions->carry->err, ERROR_LIMIT, "the new commits change over %d paths", MAX_VERSIONS);
    if (versions->count && !versions_read_blobs(versions))
        return false;
    for (size_t i = 0; i < versions->count; i++)
        versions_answer(versions, &versions->items[i]);
    return true;
}

bool carry_list_versions(struct carry *carry, struct view tips, struct buf *text)
{
    CLEANUP(versions_free) struct versions versions = {.carry = carry};
    versions_add_staged(&versions);
    if (!versions_add_committed(&versions, tips))
        return false;
    if (versions.count > MAX_EVERY_VERSION)
        versions_keep_newest(&versions, text);
    return versions_answer_all(&versions);
}

bool carry_list_between(struct carry *carry)
{
    CLEANUP(versions_free) struct versions versions = {.carry = carry};
    if (!side_read(&carry->base) || !side_read(&carry->draft))
        return false;
    AUTO_FREE char *pair = string_format("%s %s\n", carry->draft.commit, carry->base.commit);
    return !*carry->draft.commit || !*carry->base.commit ||
           (versions_add_pairs(&versions, view_of(pair)) && versions_answer_all(&versions));
}
