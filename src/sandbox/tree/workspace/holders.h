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
/* The same for a confined process, by way of deputy.h unless `deputy` is 0. The second is the deputy's side of it. */
MUST_USE bool holders_ask_deputy(int deputy, struct map *files, bool writing);
MUST_USE bool holders_answer(int socket, bool writing);
/* Adds the path, relative to `root`, of each file or folder in it that is bind-mounted somewhere, as containers do. */
void holders_list_mounted(struct map *mounted, const struct root *root);
