/* Keeps lists of grants. A grant lets something happen without an approval request. Only the person gives one, it lasts
 * until the run ends, and it never overrides the policy. */
#pragma once

#include "core/base/map.h"
#include "core/proto/effect.h"

enum grant_kind { GRANT_COMMAND, GRANT_FILE, GRANT_HOST, GRANT_PORT, GRANT_TOOL };

struct grant {
    enum grant_kind kind;
    char *subject; /* the exact command line, a file's name, a host as host_write gives it, or a tool with
                      its pin */
};

/* A zeroed list is valid. */
struct grants {
    struct grant *items;
    size_t count;
    int64_t removals;
    struct map index; /* by kind and subject; hosts are matched by other means, and need not be in it */
};

#define AUTO_GRANTS CLEANUP(grants_free)

void grants_free(struct grants *grants);
/* Adds the grant, unless the list has it already. */
void grants_add(struct grants *grants, enum grant_kind kind, struct view subject);
/* Adds the narrowest grant that covers `effect`. False if that kind of effect cannot be granted. */
bool grants_add_for(struct grants *grants, const struct effect *effect);
/* Removes `grant`, which is in the list, and any that equals it. */
void grants_remove(struct grants *grants, const struct grant *grant);
/* Moves all of `more` into `grants`. */
void grants_adopt(struct grants *grants, struct grants *more);
bool grants_cover(const struct grants *grants, const struct effect *effect);
/* Appends, in words, what the grants permit. They must be of one kind. */
void grants_describe(struct buf *out, const struct grants *grants);
