/* The layer through which a command sees git's directories. It has their state as of one moment, the draft's or else
 * the real one, and the draft's objects. The real objects and hooks show through it. */
#pragma once

#include "sandbox/tree/repository/generation.h"

/* The folder in a job's layer that has its copy of the view. */
#define SHOWING_PRESERVED "git"

/* It is shared, and its folder goes with the last user. */
struct repository_view {
    int users;
    uint64_t key; /* stands for all that it was made from */
    const struct layout *layout;
    char *folder;
    char *layers[WORKSPACE_MAX_ROOTS]; /* NULL for a root with no site */
    struct sites sites;
    struct strings apart; /* see STEP_APART */
};

/* Takes `sites`. `layout` is the workspace through the draft, and is used only during the call. */
struct repository_view *showing_make(struct sites *sites, const struct generation *generation,
                                     const struct layout *real, const struct layout *layout, const char *scratch,
                                     struct error *err);
/* The site's folder in its layer. The caller frees it. */
NEVER_NULL char *showing_path(const struct repository_view *view, const struct site *site);
/* The site's folder in the copy that a job's `layers` have of its view. The caller frees it. */
NEVER_NULL char *showing_preserved_path(char *const *layers, const struct site *site);
