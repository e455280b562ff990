/* Chooses the folder that holds a workspace's drafts and its commands' layers. The two share a file system, since a
 * fold renames from one to the other. The place is the state folder, unless that cannot hold layers or lies in the
 * workspace.
 *
 * Any other place is a private folder to which a link `layers-N` in the state folder leads. So later runs find it
 * again, and every run denies and masks it, as it does whatever the state folder links to. */
#pragma once

#include "core/store/config.h"
#include "core/store/folders.h"

struct layer_place {
    char *path;     /* NULL for the state folder */
    char *reason;   /* why it is not the state folder. Without a `path`: why there is no place, and so no overlay */
    bool temporary; /* a reboot, or the end of a login, may empty it */
};

/* The state folder must exist. A new place is made only if the config leaves a use for it. */
void layer_place_choose(struct layer_place *place, const struct folders *folders, const struct config *config,
                        const char *workspace);
/* Sentences for the person, which the caller frees; NULL for the state folder. */
char *layer_place_describe(const struct layer_place *place);
void layer_place_free(struct layer_place *place);
/* Points `folders` at the place that has this `path`, which may be NULL. */
void layer_place_apply(struct folders *folders, const char *path);
