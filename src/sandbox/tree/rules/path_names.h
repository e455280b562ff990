/* Turns paths of this machine into names in the workspace, for the lists of struct path_rules. */
#pragma once

#include "core/base/strings.h"
#include "core/proto/tree.h"

enum { PATH_NAMES_MAX_LINKS = 40 };

/* Where `path` leads, even if nothing is there yet; the caller frees it, and it may be NULL. Each link on the way that
 * lies in the workspace is added to `links`, since replacing one would lead the path elsewhere. */
char *path_names_follow(struct strings *links, const struct layout *layout, const char *path);
/* Adds both the links and the place that they lead to. */
void path_names_add(struct strings *names, const struct layout *layout, const char *path);
