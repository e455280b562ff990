/* The few of Holdfast's folders that the gate uses. It finds only the helpers itself, and holdfast-store tells it the
 * rest, which core/store/folders.h describes. */
#pragma once

#include "core/base/error.h"
#include "core/base/view.h"

struct run_folders {
    char *helpers;
    char *home, *config, *state, *audit, *journal, *salts, *sockets, *caches;
};

MUST_USE bool run_folders_find_helpers(struct run_folders *folders, struct error *err);
/* Takes a field for each of the others from the front of `fields`, in the order of the members. */
void run_folders_take(struct run_folders *folders, struct view *fields);
void run_folders_free(struct run_folders *folders);
