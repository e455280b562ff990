/* Holds the gate's own copy of a set of changes, as the tree worker reports it. This copy is what is judged and
 * recorded. */
#pragma once

#include "core/proto/change.h"
#include "core/proto/message.h"

struct listed_change {
    struct change change; /* its place has no `relative`, and it has content only where that is judged */

    bool unlisted; /* clients see it only as part of a summary */
    cJSON *marks;  /* further members for the events that describe it */
};

/* Zero is valid. */
struct change_list {
    struct listed_change **items;
    size_t count;
};

void change_list_free(struct change_list *list);
/* Appends the changes of one report. False if it is malformed. */
MUST_USE bool change_list_add(struct change_list *list, const struct message *batch);
/* Adds the item's `marks` to an effect or an event. */
void change_list_mark(cJSON *json, const struct listed_change *item);
