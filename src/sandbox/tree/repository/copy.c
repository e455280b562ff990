#include "sandbox/tree/repository/copy.h"

#include "core/base/digest.h"
#include "core/base/map.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "sandbox/reader/git/carry.h"
#include "sandbox/tree/repository/packed_refs.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/git_config.h"
#include "sandbox/tree/workspace/roots.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_DEPTH = 32,
    MAX_ENTRIES = 1000000,
    SETTLING_MS = 1000,
    RETRY_MS = 10,
    MAX_TRIES = 200,
    MAX_LOOSE_REFS = 32,
    SHA1_HEX = 40
};
#define BLOCK KIB(64)
#define PAIR "[0-9a-f][0-9a-f]"

static const char *const state_folders[] = {"refs",         "logs",      "reftable", "rebase-merge",
                                            "rebase-apply", "sequencer", NULL};
static const char *const state_files[] = {"index",  "sharedindex.*", "packed-refs",     "config", "shallow",
                                          "gitdir", "commondir",     "config.worktree", "locked", NULL};
/* Of another work tree, only what says which branch it has. */
static const char *const sibling_state[] = {"HEAD", "gitdir", "commondir", "locked", "reftable", NULL};
static const char *const worthless[] = {
    "*.lock",        "COMMIT_EDITMSG", "TAG_EDITMSG", "gc.pid",          "hooks/*.sample",
    "index.stash.*", "next-index-*",   "holdfast-*",  "lfs/tmp",         "lfs/incomplete",
    "lfs/cache",     "description",    "modules",     "packed-refs.new", NULL};
static const char *const object_files[] = {"objects/" PAIR "/" PAIR "*", "objects/pack/pack-*.pack",
                                           "objects/pack/pack-*.idx", "lfs/objects/" PAIR "/" PAIR "/" PAIR "*", NULL};
static const char *const object_folders[] = {
    "objects", "objects/" PAIR, "objects/pack", "lfs", "lfs/objects", "lfs/objects/" PAIR, "lfs/objects/" PAIR "/" PAIR,
    NULL};

static bool copy_matches(const char *const *patterns, const char *name, int flags)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, name, flags) == 0)
            return true;
    return false;
}

bool copy_is_log_of_ref(const struct site *site, const char *name)
{
    const char *local = path_below(name, site->own);
    return string_starts(local ? local : name, "logs/refs/") && !string_equal(name, "logs/refs/stash");
}

enum copy_part copy_part_of(const struct site *site, const char *name, bool folder)
{
    if (copy_matches(folder ? object_folders : object_files, name, FNM_PATHNAME))
        return COPY_OBJECT;
    if (copy_is_log_of_ref(site, name))
        return path_within(name, "logs/refs/heads") ? COPY_OTHER : COPY_NOTHING;
    const char *local = path_below(name, "worktrees");
    const char *slash = local ? strchr(local, '/') : NULL;
    if (local && !slash)
        return folder ? COPY_STATE : COPY_OTHER;
    bool sibling = local && !(*site->own && path_within(name, site->own));
    local = local ? slash + 1 : name;
    if (path_within(name, "objects") || path_within(name, "lfs/objects") || copy_matches(worthless, local, 0))
        return COPY_NOTHING;
    AUTO_FREE char *first = view_copy((struct view){local, strcspn(local, "/")});
    if (sibling)
        return copy_matches(sibling_state, first, 0) ? COPY_STATE : COPY_OTHER;
    if (folder || strchr(local, '/'))
        return copy_matches(state_folders, first, 0) ? COPY_STATE : COPY_OTHER;
    if (*site->own && (string_equal(name, "index") || string_starts(name, "sharedindex.")))
        return COPY_OTHER;
    return !local[strspn(local, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")] || copy_matches(state_files, local, 0) ? COPY_STATE
                                                                                                       : COPY_OTHER;
}

void copy_list_free(struct copy_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].name);
    free(list->items);
    *list = (struct copy_list){0};
}

static const char *copy_stored_name(enum copy_form form, const char *name)
{
    return form == COPY_TRUSTED && string_equal(name, "config") ? CARRY_SETTINGS : name;
}

char *copy_locate(const char *folder, enum copy_form form, const char *name)
{
    return path_join(folder, copy_stored_name(form, name));
}

static bool copy_is_listed(enum copy_part part, enum copy_form form, const char *name)
{
    if (form == COPY_OF_STORE)
        return part == COPY_OBJECT;
    /* Git LFS keeps other files beside its objects. */
    return part == COPY_STATE ||
           (form != COPY_OF_REAL && (part == COPY_OTHER || string_equal(name, "lfs") || strstr(name, "logs/refs/")));
}

/* After a failure to reach `name`. Any other cause must not pass for absence, which would land as a deleted ref. */
static bool copy_is_absent(const struct site *site, const char *name, struct error *err)
{
    return errno == ENOENT || errno == ENOTDIR || errno == EACCES ||
           error_errno(err, "cannot examine %s/%s", site->name, name);
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is capped */
static bool copy_list_folder(struct copy_list *list, const struct site *site, int folder, const char *prefix,
                             enum copy_form form, struct error *err)
{
    AUTO_STRINGS struct strings leaves = {0};
    if (view_count_byte(view_of(prefix), '/') >= MAX_DEPTH || list->count > MAX_ENTRIES)
        return error_set(err, ERROR_LIMIT, "%s holds too many files, or %.200s lies too deep", site->name, prefix);
    if (!fd_list(&leaves, folder, site->name, err))
        return false;
    for (size_t i = 0; i < leaves.count; i++) {
        AUTO_FREE char *name = path_join(prefix, leaves.items[i]);
        struct stat status = {0};
        if (fstatat(folder, *prefix ? leaves.items[i] : copy_stored_name(form, name), &status, AT_SYMLINK_NOFOLLOW) !=
                0 &&
            !copy_is_absent(site, name, err))
            return false;
        if (!(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) ||
            !copy_is_listed(copy_part_of(site, name, S_ISDIR(status.st_mode)), form, name))
            continue;
        *ARRAY_PUSH(list->items, list->count) = (struct copy_entry){string_copy(name), status};
        if (!S_ISDIR(status.st_mode))
            continue;
        AUTO_FD int inner = beneath_open(folder, leaves.items[i], O_DIRECTORY);
        if (inner < 0 ? !copy_is_absent(site, name, err) : !copy_list_folder(list, site, inner, name, form, err))
            return false;
    }
    return true;
}

bool copy_list(struct copy_list *list, const struct site *site, const char *folder, enum copy_form form,
               struct error *err)
{
    AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || error_errno(err, "cannot open %s", folder);
    return copy_list_folder(list, site, fd, "", form, err);
}

bool copy_write(const char *path, struct view content, struct error *err)
{
    (void)unlink(path);
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return fd >= 0 ? fd_write_all(fd, content, path, err) : error_errno(err, "cannot create %s", path);
}

bool copy_file(const char *to, int from, const char *name, struct error *err)
{
    AUTO_FD int source = beneath_open(from, name, 0);
    struct stat status;
    if (source < 0 || fstat(source, &status) != 0)
        return error_errno(err, "cannot read git's file %s", name);
    if (!S_ISREG(status.st_mode))
        return error_set(err, ERROR_INVALID, "git's %s is no regular file", name);
    (void)unlink(to);
    AUTO_FD int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    AUTO_FREE char *block = memory_resize(NULL, BLOCK, 1);
    ssize_t count = target < 0 ? -1 : 0;
    while (count >= 0 && (count = read(source, block, BLOCK)) > 0)
        if (!fd_write_all(target, (struct view){block, (size_t)count}, to, err))
            return false;
    /* Git trusts an index's entry only if the file is older than the index. */
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, status_modified(&status)};
    return (count == 0 && fchmod(target, (status.st_mode & 0777) | S_IRUSR) == 0 && futimens(target, times) == 0) ||
           error_errno(err, "cannot copy git's file %s to %s", name, to);
}

static bool copy_make_folder(const char *path, struct error *err)
{
    return mkdir(path, 0755) == 0 || errno == EEXIST || error_errno(err, "cannot create %s", path);
}

/* A real file that the person cannot read, such as one that root's git left, is not there for a command either. */
static bool copy_entry(const char *path, int from, enum copy_form form, const struct copy_entry *entry,
                       struct error *err)
{
    const char *stored = copy_stored_name(form, entry->name);
    if (S_ISDIR(entry->status.st_mode))
        return copy_make_folder(path, err);
    if (form == COPY_OF_REAL)
        return copy_file(path, from, stored, err) || (faccessat(from, stored, R_OK, 0) != 0 && errno == EACCES);
    return linkat(from, stored, AT_FDCWD, path, 0) == 0 || errno == EEXIST || copy_file(path, from, stored, err);
}

static bool copy_entries(const char *to, enum copy_form to_form, int from, enum copy_form from_form,
                         const struct copy_list *list, struct error *err)
{
    if (!folder_create(to, err))
        return false;
    for (const struct copy_entry *entry = list->items; entry != END_OF(list->items, list->count); entry++) {
        AUTO_FREE char *path = copy_locate(to, to_form, entry->name);
        if (!copy_entry(path, from, from_form, entry, err))
            return false;
    }
    return true;
}

/* The settings without which git would misread the files. */
static void copy_pick_format(struct buf *out, const char *folder, bool with_refs)
{
    static const struct {
        const char *section;
        const char *key;
        const char *value;
    } formats[] = {
        {"extensions", "objectFormat", "sha256"}, {"extensions", "refStorage", "reftable"}, {"core", "bare", "true"}};
    AUTO_FREE char *path = path_join(folder, CARRY_SETTINGS);
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf picked = {0};
    (void)!file_read(&text, path, MIB(16), NULL);
    AUTO_GIT_CONFIG struct git_config config = git_config_of(buf_view(&text));
    while (git_config_next(&config))
        for (size_t i = 0; i < (with_refs ? COUNT_OF(formats) : 1); i++)
            if (git_config_is(&config, formats[i].section, formats[i].key) &&
                view_is(buf_view(&config.value), formats[i].value))
                buf_format(&picked, "[%s]\n\t%s = %s\n", formats[i].section, formats[i].key, formats[i].value);
    buf_format(out, "%s[core]\n\trepositoryformatversion = %d\n", buf_string(&picked), picked.len > 0);
}

bool copy_make_trusted(const char *folder, const struct site *site, struct error *err)
{
    AUTO_FREE char *config = path_join(folder, "config");
    AUTO_FREE char *settings = path_join(folder, CARRY_SETTINGS);
    AUTO_FREE char *refs = path_join(folder, "refs");
    AUTO_FREE char *pointer = string_format("%s/%s/commondir", folder, site->own);
    AUTO_BUF struct buf text = {0};
    copy_pick_format(&text, folder, true);
    if (!*site->own)
        (void)unlink(pointer);
    return copy_write(config, buf_view(&text), err) && copy_make_folder(refs, err) &&
           (access(settings, F_OK) == 0 || copy_write(settings, VIEW(""), err)) &&
           (!*site->own || copy_write(pointer, VIEW("../..\n"), err));
}

bool copy_empty(const char *to, const char *like, const struct site *site, const struct layout *layout,
                struct error *err)
{
    AUTO_FREE char *settings = path_join(to, CARRY_SETTINGS);
    AUTO_FREE char *head = path_join(to, "HEAD");
    AUTO_FREE char *usual = path_join(site->work_tree, ".git");
    AUTO_BUF struct buf text = {0};
    copy_pick_format(&text, like, false);
    buf_append_string(&text, "\tbare = false\n");
    if (!string_equal(usual, site->name)) {
        AUTO_FREE char *directory = site_path(site, layout);
        AUTO_FREE char *work_tree = path_join(layout->roots[0].path, site->work_tree);
        AUTO_GIT_CONFIG struct git_config setting = {0};
        buf_append_string(&setting.section, "core");
        buf_append_string(&setting.key, "worktree");
        for (; *directory && !path_within(work_tree, directory); directory[path_parent_length(view_of(directory))] = 0)
            buf_append_string(&setting.value, "../");
        buf_append_string(&setting.value, work_tree + strlen(directory) + 1);
        git_config_write(&text, &setting);
    }
    return folder_create(to, err) && copy_write(settings, buf_view(&text), err) &&
           copy_write(head, VIEW("ref: refs/heads/main\n"), err) && copy_make_trusted(to, site, err);
}

bool copy_again(const char *to, enum copy_form to_form, const char *from, enum copy_form from_form,
                const struct site *site, struct error *err)
{
    AUTO_COPY_LIST struct copy_list list = {0};
    AUTO_FD int source = open(from, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return copy_list(&list, site, from, from_form, err) && copy_entries(to, to_form, source, from_form, &list, err) &&
           (to_form != COPY_TRUSTED || copy_make_trusted(to, site, err));
}

/* Folders are left out, since each lock that comes and goes changes one. */
static uint64_t copy_stamp_list(const struct copy_list *list, int folder, int64_t *newest_ns)
{
    struct hasher *hasher = hasher_new();
    struct stat packs = {0};
    (void)fstatat(folder, "objects/pack", &packs, AT_SYMLINK_NOFOLLOW);
    for (size_t i = 0; i <= list->count; i++) {
        const struct stat *status = i < list->count ? &list->items[i].status : &packs;
        const int64_t facts[] = {(int64_t)status->st_ino, status->st_size, status_changed_ns(status)};
        if (i < list->count && S_ISDIR(status->st_mode))
            continue;
        hasher_add(hasher, view_of(i < list->count ? list->items[i].name : ""));
        hasher_add(hasher, (struct view){(const char *)facts, sizeof facts});
        *newest_ns = facts[2] > *newest_ns ? facts[2] : *newest_ns;
    }
    struct digest digest = hasher_finish(hasher);
    digest.hex[2 * sizeof(uint64_t)] = '\0';
    return strtoull(digest.hex, NULL, 16) | 1;
}

uint64_t copy_stamp(const struct site *site, const struct layout *layout)
{
    AUTO_FD int folder = site_open(site, layout);
    AUTO_COPY_LIST struct copy_list list = {0};
    int64_t newest_ns = 0;
    if (folder < 0)
        return 0;
    (void)copy_list_folder(&list, site, folder, "", COPY_OF_REAL, NULL);
    return copy_stamp_list(&list, folder, &newest_ns);
}

/* Git moves a branch and replaces the index one after the other, while it holds the index's lock. */
static bool copy_is_half_done(const struct site *site, int folder, int64_t newest_ns)
{
    AUTO_FREE char *lock = path_join(site->own, "index.lock");
    struct stat status;
    return clock_wall_ms() - newest_ns / NS_PER_MS < SETTLING_MS &&
           fstatat(folder, lock, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

static void copy_read_note(struct buf *text, int folder, const char *name, size_t cap)
{
    AUTO_FD int fd = beneath_open(folder, name, 0);
    if (fd < 0 || !fd_read_all(text, fd, cap, name, NULL))
        buf_truncate(text, 0);
}

static bool copy_is_loose_ref(const struct copy_entry *entry)
{
    static const char *const kinds[] = {"refs/heads/*", "refs/tags/*", "refs/remotes/*", NULL};
    return S_ISREG(entry->status.st_mode) && copy_matches(kinds, entry->name, 0);
}

/* Takes the loose refs off the list if they are many, and fills `packed` with the content that stands for them. The
 * present branch stays, since scripts read its file. */
static void copy_pack_refs(struct buf *packed, struct copy_list *list, const struct site *site, int folder)
{
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count += copy_is_loose_ref(&list->items[i]);
    if (count <= MAX_LOOSE_REFS)
        return;
    AUTO_FREE char *head_name = path_join(site->own, "HEAD");
    AUTO_BUF struct buf head = {0};
    AUTO_BUF struct buf text = {0};
    struct map ids = {0};
    size_t kept = 0;
    AUTO_BUF struct buf earlier = {0};
    copy_read_note(&earlier, folder, "packed-refs", SIZE_MAX);
    struct stat status;
    if (fstatat(folder, "packed-refs", &status, AT_SYMLINK_NOFOLLOW) == 0 && (size_t)status.st_size != earlier.len)
        return;
    copy_read_note(&head, folder, head_name, KIB(4));
    for (struct copy_entry *entry = list->items; entry != END_OF(list->items, list->count); entry++) {
        buf_truncate(&text, 0);
        if (copy_is_loose_ref(entry) && !view_ends(view_trim(buf_view(&head)), entry->name) &&
            !strpbrk(entry->name, " \n"))
            copy_read_note(&text, folder, entry->name, KIB(4));
        size_t digits = strspn(buf_string(&text), "0123456789abcdef");
        if ((digits != SHA1_HEX && digits != DIGEST_HEX) || digits + 1 != text.len) {
            list->items[kept++] = *entry;
            continue;
        }
        *map_slot(&ids, view_of(entry->name)) = view_copy(view_trim(buf_view(&text)));
        free(entry->name);
    }
    list->count = kept;
    packed_refs_merge(packed, buf_view(&earlier), &ids);
    map_free(&ids, free);
}

static bool copy_state(const char *to, enum copy_form form, struct copy_list *list, const struct site *site, int folder,
                       struct error *err)
{
    AUTO_FREE char *path = path_join(to, "packed-refs");
    AUTO_BUF struct buf packed = {0};
    copy_pack_refs(&packed, list, site, folder);
    return copy_entries(to, form, folder, COPY_OF_REAL, list, err) &&
           (!packed.len || copy_write(path, buf_view(&packed), err));
}

bool copy_real(uint64_t *stamp, const char *to, enum copy_form form, const struct site *site,
               const struct layout *layout, struct error *err)
{
    for (int tries = 1;; tries++) {
        AUTO_FD int folder = site_open(site, layout);
        AUTO_COPY_LIST struct copy_list list = {0};
        int64_t newest_ns = 0;
        if (folder < 0)
            return error_set(err, ERROR_NOT_FOUND, "%s is no longer a repository", site->name);
        if (!tree_remove(AT_FDCWD, to, err) || !copy_list_folder(&list, site, folder, "", COPY_OF_REAL, err))
            return false;
        *stamp = copy_stamp_list(&list, folder, &newest_ns);
        bool waits = tries < MAX_TRIES && copy_is_half_done(site, folder, newest_ns);
        bool copied = !waits && copy_state(to, form, &list, site, folder, err);
        if (!waits && *stamp == copy_stamp(site, layout))
            return copied && (form != COPY_TRUSTED || copy_make_trusted(to, site, err));
        if (tries >= MAX_TRIES)
            return error_set(err, ERROR_STALE, "%s keeps changing; wait until git has finished there", site->name);
        poll(NULL, 0, RETRY_MS);
    }
}

static bool copy_has_same_bytes(const char *left, const char *right, const struct copy_entry *entry)
{
    AUTO_FREE char *left_path = copy_locate(left, COPY_TRUSTED, entry->name);
    AUTO_FREE char *right_path = copy_locate(right, COPY_TRUSTED, entry->name);
    AUTO_FD int first = open(left_path, O_RDONLY | O_CLOEXEC);
    AUTO_FD int second = open(right_path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *blocks = memory_resize(NULL, 2, BLOCK);
    ssize_t count;
    while ((count = read(first, blocks, BLOCK)) > 0)
        if (read(second, blocks + BLOCK, BLOCK) != count || memcmp(blocks, blocks + BLOCK, (size_t)count) != 0)
            return false;
    return count == 0;
}

bool copy_compare(struct strings *names, const char *left, const char *right, const struct site *site,
                  struct error *err)
{
    AUTO_COPY_LIST struct copy_list first = {0};
    AUTO_COPY_LIST struct copy_list second = {0};
    if (!copy_list(&first, site, left, COPY_TRUSTED, err) || !copy_list(&second, site, right, COPY_TRUSTED, err))
        return false;
    struct map unmatched = {0};
    for (struct copy_entry *entry = first.items; entry != END_OF(first.items, first.count); entry++)
        if (S_ISREG(entry->status.st_mode))
            *map_slot(&unmatched, view_of(entry->name)) = entry;
    for (const struct copy_entry *entry = second.items; entry != END_OF(second.items, second.count); entry++) {
        if (!S_ISREG(entry->status.st_mode))
            continue;
        void **slot = map_slot(&unmatched, view_of(entry->name));
        const struct copy_entry *other = *slot;
        *slot = NULL;
        if (!other || other->status.st_size != entry->status.st_size ||
            (other->status.st_ino != entry->status.st_ino && !copy_has_same_bytes(left, right, entry)))
            strings_add(names, entry->name);
    }
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&unmatched, &position));)
        if (entry->value)
            strings_add(names, entry->key);
    map_free(&unmatched, NULL);
    strings_sort(names);
    return true;
}
