/* The settings of the person and of the system that decide what git reports. The rest of their config stays out of the
 * confined git, since it can hold credentials. */
#pragma once

#include "sandbox/reader/git/linux/runner.h"

/* Zero is valid. */
struct person {
    struct strings settings;  /* as git's -c takes them. A filter is named, without its command */
    struct strings files;     /* the ignore list and attributes that git must be able to read */
    bool lacks_system_config; /* it is out of reach, as that of a git which was installed elsewhere can be */
};

void person_free(struct person *person);
/* `roots` are the workspace's, and end with NULL. */
MUST_USE bool person_load(struct person *person, const struct runner *runner, char *const *roots);
/* Whether a key, as git lists it, is one that decides what git reports, and names no file and no program. */
bool person_key_is_passed(const char *key);
/* The path that a setting's value stands for, with the person's home in place of a tilde. The caller frees it. */
NEVER_NULL char *person_expand(const char *path);
