/* The folder in which a landing keeps its spare names, out of sight of git and of file watchers. It is in the state
 * folder, or else in the git directory, since a rename cannot leave its file system. */
#pragma once

#include "core/base/map.h"
#include "core/proto/workspace.h"

/* Zero is valid, and means that there is none. */
struct staging {
    char *path;
    int fd;
    bool in_git;
    struct map stand_ins; /* from what a folder hands down to the name of a subfolder that does the same, or NULL */
};

/* `preferred` may be NULL. It finds none if no place will do. */
void staging_open(struct staging *staging, const char *preferred, const struct layout *layout,
                  const struct changes *changes);
/* Opens the one that a landing journal names. Takes `path`. A folder that is gone holds nothing, and is no error. */
MUST_USE bool staging_adopt(struct staging *staging, char *path, struct error *err);
void staging_close(struct staging *staging);

/* Lends the name of a folder within the staging folder ("" for itself) in which a new file gets the same group, access
 * list and label as in `folder`, and from which it can be renamed there. NULL if there can be none. */
const char *staging_find_stand_in(struct staging *staging, int folder, uint64_t token);
/* Removes the landing's subfolders that are empty, and then an empty staging folder in a git directory. */
void staging_tidy(const struct staging *staging, uint64_t token);
