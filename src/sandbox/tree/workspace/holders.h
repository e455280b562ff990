/* What the system tells of other programs' hold on files. Each platform answers what it can. */
#pragma once

#include "core/base/map.h"
#include "core/proto/workspace.h"

#include <sys/stat.h>

enum writers { WRITERS_UNKNOWN, WRITERS_NONE, WRITERS_SOME };

/* The set that holders_list_open fills. */
void holders_add(struct map *files, dev_t device, uint64_t inode);
bool holders_include(const struct map *files, const struct stat *status);

/* Whether any process of any user has this regular file open or mapped for writing. */
enum writers holders_ask_kernel(int folder, const char *leaf);
/* Adds each file that a process of this user has open, or with `writing` open for writing. This is the slow
 * way, and sees less. */
void holders_list_open(struct map *files, bool writing);
/* A confined process cannot see the open files of others. So before it confines itself, it forks a process that only
 * answers holders_ask_lister, and that ends when the returned socket is closed. Returns -1 on failure. */
int holders_start_lister(void);
/* As holders_list_open, by that process unless `lister` is 0. */
MUST_USE bool holders_ask_lister(int lister, struct map *files, bool writing);
/* Adds the path, relative to `root`, of each file or folder in it that is bind-mounted somewhere, as containers do. */
void holders_list_mounted(struct map *mounted, const struct root *root);
