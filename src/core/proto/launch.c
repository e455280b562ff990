#include "core/proto/launch.h"

#include "core/proto/fields.h"

const char *const access_names[] = {"read_only", "direct", "overlay", NULL};
const char *const outcome_names[] = {"not_run", "exited", "timed_out", "stopped", NULL};

void launch_add_list(struct buf *body, const struct strings *list)
{
    AUTO_BUF struct buf items = {0};
    for (size_t i = 0; list && i < list->count; i++)
        field_add(&items, view_of(list->items[i]));
    field_add(body, buf_view(&items));
}
