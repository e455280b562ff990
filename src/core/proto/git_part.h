/* What a name is to git, as far as undo cares. It looks at the name alone. */
#pragma once

#include "core/base/view.h"

enum git_part {
    GIT_PART_NONE, /* not below a git directory */
    GIT_PART_OBJECT,
    GIT_PART_REF,
    GIT_PART_INDEX,
    GIT_PART_OTHER,
};

/* `directory` receives the start of `name` up to and with ".git", or nothing if it has no such component. */
enum git_part git_part_of(const char *name, struct view *directory);
