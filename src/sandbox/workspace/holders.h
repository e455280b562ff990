/* What the system tells of other programs' hold on files. Each platform answers what it can. */
#pragma once

#include "core/base/map.h"
#include "core/proto/workspace.h"

enum writers { WRITERS_UNKNOWN, WRITERS_NONE, WRITERS_SOME };

/* The key under which holders_list_open knows a file. */
struct file_key {
    uint64_t device;
    uint64_t inode;
};

/* Whether any process of any user has this regular file open or mapped for writing. */
enum writers holders_ask_kernel(int folder, const char *leaf);
/* Adds a key for each file that a process of this user has open, or with `writing` open for writing. This is the slow
 * way, and sees less. */
void holders_list_open(struct map *files, bool writing);
/* Adds the path, relative to `root`, of each file or folder in it that is bind-mounted somewhere, as containers do. */
void holders_list_mounted(struct map *mounted, const struct root *root);
