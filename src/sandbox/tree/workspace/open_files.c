#include "sandbox/tree/workspace/holders.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/deputy.h"

struct file_key {
    uint64_t device;
    uint64_t inode;
};

void holders_add(struct map *files, dev_t device, uint64_t inode)
{
    const struct file_key key = {(uint64_t)device, inode};
    (void)map_slot(files, (struct view){(const char *)&key, sizeof key});
}

bool holders_include(const struct map *files, const struct stat *status)
{
    const struct file_key key = {(uint64_t)status->st_dev, status->st_ino};
    return map_has(files, (struct view){(const char *)&key, sizeof key});
}

/* The answer is the number of files, and then their keys. */
bool holders_answer(int socket, bool writing)
{
    struct map files = {0};
    AUTO_BUF struct buf answer = {0};
    holders_list_open(&files, writing);
    buf_append(&answer, (struct view){(const char *)&files.count, sizeof files.count});
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&files, &position));)
        buf_append(&answer, (struct view){entry->key, sizeof(struct file_key)});
    map_free(&files, NULL);
    return fd_write_all(socket, buf_view(&answer), "the list of open files", NULL);
}

bool holders_ask_deputy(int deputy, struct map *files, bool writing)
{
    if (deputy == 0) {
        holders_list_open(files, writing);
        return true;
    }
    size_t count;
    if (!deputy_send(deputy, writing ? ERRAND_LIST_WRITTEN : ERRAND_LIST_OPEN, VIEW(""), NULL) ||
        !deputy_receive(deputy, &count, sizeof count))
        return false;
    for (struct file_key key; count > 0 && deputy_receive(deputy, &key, sizeof key); count--)
        holders_add(files, (dev_t)key.device, key.inode);
    return count == 0;
}
