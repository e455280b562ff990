/* Grants: what may happen without asking. They come only from the person, last for the run, and never beat a policy. */
#pragma once

#include "core/proto/effect.h"

enum grant_kind { GRANT_COMMAND, GRANT_FILE, GRANT_HOST };

struct grant {
    enum grant_kind kind;
    char *subject; /* the exact command line, the file's name, or a host as host_write gives it */
};

/* A zeroed list is valid. */
struct grants {
    struct grant *items;
    size_t count;
};

#define AUTO_GRANTS CLEANUP(grants_free)

void grants_free(struct grants *grants);
/* Adds the narrowest grant that covers `effect`. False if that kind of effect cannot be granted. */
bool grants_add_for(struct grants *grants, const struct effect *effect);
/* Moves all of `more` into `grants`. */
void grants_adopt(struct grants *grants, struct grants *more);
bool grants_cover(const struct grants *grants, const struct effect *effect);
/* What a list of one kind permits, in words. */
void grants_describe(struct buf *out, const struct grants *grants);
