#include "sandbox/tree/repository/packed_refs.h"

/* A line that starts with a caret belongs to the ref before it. */
bool packed_refs_omit(struct buf *out, struct view text, const struct map *names)
{
    bool any = false;
    bool omitting = false;
    for (struct view line; view_split(&text, '\n', &line);) {
        size_t space = view_find_byte(line, ' ');
        if (!view_starts(line, "^"))
            omitting = space != NOT_FOUND && map_has(names, view_from(line, space + 1));
        any |= omitting;
        if (omitting)
            continue;
        buf_append(out, line);
        buf_append_byte(out, '\n');
    }
    return any;
}

void packed_refs_merge(struct buf *out, struct view text, const struct map *ids)
{
    struct view heading;
    if (view_starts(text, "#"))
        (void)view_split(&text, '\n', &heading);
    (void)packed_refs_omit(out, text, ids);
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(ids, &position));)
        buf_format(out, "%s %s\n", (const char *)entry->value, entry->key);
}
