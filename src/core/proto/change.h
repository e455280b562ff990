/* Places in the workspace, what stands at them, and changes to that. */
#pragma once

#include "core/base/digest.h"
#include "core/base/json.h"

/* A resolved path: no link, "." or ".." remains in it. */
struct place {
    size_t root;    /* an index into the workspace's roots */
    char *relative; /* below that root; "" is the root itself */
    char *name;     /* what rules match and people see: the root's prefix, then `relative` */
    bool folder;    /* a folder stands there, or is about to */
};

enum node_kind { NODE_ABSENT, NODE_FILE, NODE_LINK, NODE_FOLDER };

struct node {
    enum node_kind kind;
    unsigned mode; /* permission bits */
    uint64_t size;
    struct digest digest; /* of a file's bytes or a link's target; none where it is unknown */
};

struct change {
    struct place place;
    struct node before;
    struct node after;
    struct buf content; /* the new file's bytes, or the new link's target */
};

struct changes {
    struct change *items;
    size_t count;
};

#define AUTO_PLACE CLEANUP(place_free)
#define AUTO_CHANGES CLEANUP(changes_free)

void place_free(struct place *place);
struct place place_copy(const struct place *place);
void changes_free(struct changes *changes);
/* Adds `path`, `change` ("added", "modified" or "removed"), `before` and `after` to an event or an effect. */
void change_describe(cJSON *json, const struct change *change);
