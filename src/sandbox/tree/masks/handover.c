#include "sandbox/tree/masks/handover.h"

#include "core/proto/fields.h"
#include "sandbox/tree/masks/orders.h"

#include <string.h>

static void handover_encode_entry(struct buf *out, const struct entry *entry)
{
    field_add(out, (struct view){(const char *)entry, sizeof *entry});
    field_add(out, view_of(entry->name));
    for (size_t i = 0; i < entry->child_count; i++)
        handover_encode_entry(out, &entry->children[i]);
}

static void handover_encode(struct buf *out, const struct overlay *overlay)
{
    const int64_t times[] = {overlay->began_ns, overlay->began_steady_ms};
    field_add(out, (struct view){(const char *)times, sizeof times});
    for (size_t i = 0; i < COUNT_OF(overlay->layers); i++) {
        field_add(out, view_of(overlay->layers[i]));
        handover_encode_entry(out, &overlay->listed[i]);
    }
    const struct map_entry *mask;
    for (size_t position = 0; (mask = map_next(&overlay->masked, &position));)
        field_add(out, view_of(mask->key));
}

static bool handover_decode_entry(struct entry *entry, struct view *rest)
{
    struct view fixed, name;
    if (!field_next(rest, &fixed) || fixed.len != sizeof *entry || !field_next(rest, &name))
        return false;
    memcpy(entry, fixed.data, sizeof *entry);
    size_t count = entry->child_count;
    entry->name = name.len ? view_copy(name) : NULL;
    entry->children = count && count <= rest->len ? memory_new(count, sizeof *entry) : NULL;
    entry->child_count = entry->children ? count : 0;
    for (size_t i = 0; i < entry->child_count; i++)
        if (!handover_decode_entry(&entry->children[i], rest))
            return false;
    return entry->child_count == count;
}

bool handover_decode_overlay(struct overlay *overlay, struct entry *listed, struct view bytes)
{
    int64_t times[2];
    struct view field;
    if (!field_next(&bytes, &field) || field.len != sizeof times)
        return false;
    memcpy(times, field.data, sizeof times);
    overlay->began_ns = times[0];
    overlay->began_steady_ms = times[1];
    for (size_t i = 0; i < COUNT_OF(overlay->layers); i++) {
        if (!field_next(&bytes, &field) || !handover_decode_entry(&listed[i], &bytes))
            return false;
        overlay->layers[i] = field.len ? view_copy(field) : NULL;
    }
    while (field_next(&bytes, &field))
        (void)map_slot(&overlay->masked, field);
    return bytes.len == 0;
}

void handover_decode_changes(struct changes *changes, struct view bytes)
{
    struct change sent;
    for (struct view fixed; field_next(&bytes, &fixed) && fixed.len == sizeof sent;) {
        memcpy(&sent, fixed.data, sizeof sent);
        struct change change = {.place = sent.place, .before = sent.before, .after = sent.after};
        change.place.relative = field_take(&bytes);
        change.place.name = field_take(&bytes);
        *ARRAY_PUSH(changes->items, changes->count) = change;
    }
}

void handover_serve(void *context, struct task *task, struct message *order)
{
    int64_t number = json_integer(order->json, "permit", 0);
    const struct overlay *overlay = scans_overlay(masks_scans(context), number);
    AUTO_BUF struct buf body = {0};
    AUTO_CHANGES struct changes changes = {0};
    struct error err;
    if (overlay)
        handover_encode(&body, overlay);
    bool known = overlay || scans_changes(masks_scans(context), number, &changes, &err);
    for (size_t i = 0; i < changes.count; i++) {
        field_add(&body, (struct view){(const char *)&changes.items[i], sizeof *changes.items});
        field_add(&body, view_of(changes.items[i].place.relative));
        field_add(&body, view_of(changes.items[i].place.name));
    }
    task_reply(task, known ? NULL : &err, NULL, buf_view(&body));
}

void handover_serve_masked(void *context, struct task *task, struct message *order)
{
    (void)order;
    AUTO_STRINGS struct strings paths = {0};
    AUTO_BUF struct buf body = {0};
    struct error err;
    bool listed = masks_list_paths(context, &paths, &err);
    for (size_t i = 0; i < paths.count; i++)
        field_add(&body, view_of(paths.items[i]));
    task_reply(task, listed ? NULL : &err, NULL, buf_view(&body));
}
