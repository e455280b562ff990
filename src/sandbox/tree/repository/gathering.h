/* Reads what a command wrote to a git directory on its overlay. The upper folder is hostile: only regular files are
 * taken, no link is followed, and git reads them only in the confined reader. */
#pragma once

#include "sandbox/tree/repository/site.h"

enum gathering_fate {
    GATHERING_UNTOUCHED,
    GATHERING_CHANGED,
    GATHERING_REPLACED, /* the upper folder has all that is left */
    GATHERING_REMOVED,
};

/* `upper` is the open upper folder of the site's root. */
enum gathering_fate gathering_fate_of(int upper, const struct site *site);
/* Does to the trusted copy `end` what the command did, and puts new objects in `incoming`. `left_out` gets the names of
 * what a draft cannot hold. `shown` is the site's folder in the layer that the command had. */
MUST_USE bool gathering_read(const char *end, const char *incoming, struct strings *left_out, int upper,
                             const struct site *site, const char *shown, const struct layout *layout,
                             struct error *err);
