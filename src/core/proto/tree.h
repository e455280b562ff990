/* What the gate and holdfast-tree both know of the bodies that they exchange. docs/protocol.md lists the orders. */
#pragma once

#include "core/proto/workspace.h"

/* The tags of the fields in a `configure` order and a `rules` notice. Those of the lists are in policy/paths.h. */
enum tree_field {
    TREE_POLICY = 'L',        /* the compiled policy */
    TREE_HIDE = 'H',          /* the compiled patterns of the config's `hide` */
    TREE_TRACKED = 'T',       /* a name on the hide list that git tracks */
    TREE_INDEX_PINNED = 'P',  /* the stamp of git's index when the first command started */
    TREE_INDEX_SETTLED = 'S', /* git has been asked what it tracks, and is not asked again */
};

/* Adds one field, the place's path below its root. The root and whether it is a folder go into `json`. */
void place_encode(cJSON *json, struct buf *fields, const struct place *place);
/* False if it names no root of `layout`. */
MUST_USE bool place_decode(struct place *place, const cJSON *json, struct view *fields, const struct layout *layout);
/* Adds the name of `absolute`, which has no link in it, if it lies in the workspace. NULL adds nothing. */
void layout_add_name(struct strings *names, const struct layout *layout, const char *absolute);
/* The fields are the starting folder, and then the path and the prefix of each root. The roots get no descriptors, and
 * `owned` gets the text that `layout` points to. */
MUST_USE bool layout_decode(struct layout *layout, struct strings *owned, struct view fields, bool repository);
