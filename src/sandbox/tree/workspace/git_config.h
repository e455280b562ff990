/* Reads the settings in one of git's config files, in git's syntax. It follows no include and opens nothing.
 * Start-up and each launch need a few settings, and cannot afford to start git for them. */
#pragma once

#include "core/base/buf.h"

/* After git_config_next, the buffers hold one setting. */
struct git_config {
    struct view rest;
    struct buf section;    /* as written; names are compared without case */
    struct buf subsection; /* without its quotes; empty if there is none */
    struct buf key;
    struct buf value; /* without quotes, escapes and comments; "true" for a key that stands alone */
};

#define AUTO_GIT_CONFIG CLEANUP(git_config_free)

/* `text` is lent. */
struct git_config git_config_of(struct view text);
void git_config_free(struct git_config *config);
/* False at the end. Where git would give up at a line, this skips the line. */
bool git_config_next(struct git_config *config);
/* Whether the setting is `section`.`key`, with no subsection. */
bool git_config_is(const struct git_config *config, const char *section, const char *key);
/* Whether it names a file to include, with or without a condition. The condition is the subsection. */
bool git_config_is_include(const struct git_config *config);
/* Appends the setting as lines of a config file. */
void git_config_write(struct buf *out, const struct git_config *config);
/* The absolute path that `path` stands for: a leading ~ is `home`, and a relative one starts at `folder`. The caller
 * frees it. */
NEVER_NULL char *git_config_locate(struct view path, const char *home, struct view folder);
