#include "sandbox/tree/workspace/holders.h"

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
