#include "sandbox/tree/mirror/records.h"

#include "core/os/file.h"
#include "sandbox/tree/draft/databases.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/node.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

void records_free(void *record)
{
    if (record)
        map_free(&((struct mirrored *)record)->children, records_free);
    free(record);
}

struct mirrored *records_find(struct mirror *mirror, struct view name)
{
    struct mirrored *record = &mirror->root;
    for (struct view leaf; record && name.len && view_split(&name, '/', &leaf);)
        record = map_get(&record->children, leaf);
    return record;
}

enum node_kind records_kind_of(const struct stat *status)
{
    if (S_ISREG(status->st_mode))
        return NODE_FILE;
    if (S_ISDIR(status->st_mode))
        return NODE_FOLDER;
    return S_ISLNK(status->st_mode) ? NODE_LINK : NODE_ABSENT;
}

uint64_t records_sum(struct view bytes)
{
    uint64_t sum = bytes.len;
    for (size_t at = 0; at < bytes.len; at += sizeof sum) {
        uint64_t word = 0;
        if (bytes.len - at >= sizeof word)
            memcpy(&word, bytes.data + at, sizeof word);
        else
            memcpy(&word, bytes.data + at, bytes.len - at);
        sum = (sum ^ word) * 0x9e3779b97f4a7c15U;
        sum = (sum ^ (sum >> 32)) * 0xd6e8feb86659fd93U;
        sum ^= sum >> 29;
    }
    return sum;
}

uint64_t records_stamp(const struct stat *status)
{
    const uint64_t facts[] = {status->st_ino, status->st_mode, (uint64_t)status->st_size,
                              (uint64_t)status_modified_ns(status), (uint64_t)status_changed_ns(status)};
    return records_sum((struct view){(const char *)facts, sizeof facts}) | 1;
}

bool records_load(struct buf *content, struct stat *status, int folder, const char *leaf)
{
    struct error err;
    if (S_ISLNK(status->st_mode))
        return link_read(content, folder, leaf, leaf, &err);
    AUTO_FD int fd = -1;
    return regular_open(&fd, status, folder, leaf, leaf, &err) && fd_read_all(content, fd, MIRROR_MAX_FILE, leaf, &err);
}

bool records_match(const struct mirrored *record, int folder, const char *leaf, const struct stat *status)
{
    if (!record || record->kind == NODE_FOLDER || record->kind != records_kind_of(status) ||
        record->size != (uint64_t)status->st_size)
        return false;
    AUTO_BUF struct buf content = {0};
    struct stat again = *status;
    return record->identity == records_stamp(status) ||
           (records_load(&content, &again, folder, leaf) && records_sum(buf_view(&content)) == record->sum);
}

static bool records_is_own(const struct mirrored *parent, int folder, const char *leaf, const char *ending)
{
    AUTO_FREE char *name = string_format("%s%s", leaf, ending);
    struct stat status;
    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_size &&
           !records_match(parent ? map_get(&parent->children, view_of(name)) : NULL, folder, name, &status);
}

bool records_is_own_database(const struct mirrored *parent, int folder, const char *leaf)
{
    if (!databases_is_at(folder, leaf))
        return false;
    bool own = records_is_own(parent, folder, leaf, "");
    for (const char *const *ending = databases_log_endings; !own && *ending; ending++)
        own = records_is_own(parent, folder, leaf, *ending);
    return own;
}
