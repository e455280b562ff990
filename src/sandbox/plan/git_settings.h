/* What git needs in a fresh home to act as it does outside: the user's identity, line ends and ignore list. Nothing
 * else of their config enters a sandbox, since it can hold credentials and name programs. */
#pragma once

#include "sandbox/plan/plan.h"
#include "sandbox/plan/setup.h"

struct git_settings {
    struct buf user;    /* those settings, as lines of a config file */
    struct buf ignored; /* the user's global ignore file */
};

void git_settings_free(struct git_settings *settings);
/* A file that is missing or unreadable adds nothing, and neither does one that a sandbox could have written. */
void git_settings_read(struct git_settings *settings, const struct sandbox_setup *setup);
/* Adds the files for `home`. Git is told to ignore what the plan masks, or `git add -A` would fail on it. */
void git_settings_plan(struct plan *plan, const struct git_settings *settings, const char *home, const char *work_tree);
