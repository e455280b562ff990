/* What git ignores, for a walk or a list of names: the user's list, .git/info/exclude and each .gitignore on the way.
 */
#pragma once

#include "core/decide/policy/glob.h"
#include "core/proto/workspace.h"
#include "sandbox/tree/workspace/stack.h"

struct ignore_file;

/* A zeroed set is valid. */
struct ignores {
    struct ignore_file *files; /* outermost first */
    size_t count;
    char *entered; /* for ignores_cover: the last folder whose file was looked for, as were those of its parents */
};

void ignores_free(struct ignores *ignores);
/* Adds the lines of one file, which apply below `folder` and override those added before. */
void ignores_add(struct ignores *ignores, struct view text, struct view folder);
/* Loads the files that apply from above `start`. */
void ignores_load_above(struct ignores *ignores, const struct layout *layout, const struct place *start);
/* Loads the .gitignore of the open folder called `name`, if it has one. */
void ignores_enter(struct ignores *ignores, const struct stack *folder, const char *name);
/* Loads the repository's info/exclude. */
void ignores_load_excludes(struct ignores *ignores, const struct layout *layout);
/* Whether `name`, below the open folder `root`, is ignored or lies in an ignored folder. It loads the files on the way,
 * so names may come in any order, though sorted ones are quickest. */
bool ignores_cover(struct ignores *ignores, const struct stack *root, const char *name, bool folder);
/* Whether the folder's own file ignores all that it could ever hold, as that of a virtual environment or a cache does.
 */
bool ignores_cover_all_in(const struct stack *root, const char *folder);
/* Forgets the files of folders that the walk has left, as it goes. */
bool ignores_match(struct ignores *ignores, const char *name, bool folder);
