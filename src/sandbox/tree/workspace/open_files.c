#include "sandbox/tree/workspace/holders.h"

#include "core/os/child.h"
#include "core/os/file.h"

#include <errno.h>
#include <unistd.h>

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

/* Answers each byte with the number of files, and then their keys. */
static void holders_serve(int socket)
{
    for (char writing; read(socket, &writing, 1) == 1;) {
        struct map files = {0};
        AUTO_BUF struct buf answer = {0};
        holders_list_open(&files, writing);
        buf_append(&answer, (struct view){(const char *)&files.count, sizeof files.count});
        size_t position = 0;
        for (const struct map_entry *entry; (entry = map_next(&files, &position));)
            buf_append(&answer, (struct view){entry->key, sizeof(struct file_key)});
        map_free(&files, NULL);
        if (!fd_write_all(socket, buf_view(&answer), "the list of open files", NULL))
            return;
    }
}

int holders_start_lister(void)
{
    int ends[2];
    if (!fd_socket_pair(ends, NULL))
        return -1;
    pid_t child = fork();
    if (child == 0) {
        close(CHILD_CHANNEL_FD);
        close(ends[0]);
        holders_serve(ends[1]);
        _exit(0);
    }
    close(ends[1]);
    if (child < 0)
        fd_close(&ends[0]);
    return ends[0];
}

static bool holders_receive(int lister, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = read(lister, (char *)bytes + done, size - done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

bool holders_ask_lister(int lister, struct map *files, bool writing)
{
    if (lister == 0) {
        holders_list_open(files, writing);
        return true;
    }
    const char question = (char)writing;
    size_t count;
    if (!fd_write_all(lister, (struct view){&question, 1}, "the lister", NULL) ||
        !holders_receive(lister, &count, sizeof count))
        return false;
    for (struct file_key key; count > 0 && holders_receive(lister, &key, sizeof key); count--)
        holders_add(files, (dev_t)key.device, key.inode);
    return count == 0;
}
