#include "sandbox/tree/undo/undo_split.h"

#include "sandbox/tree/workspace/change.h"

#include <stdlib.h>

static void split_add_entry(struct undo_record *part, const struct undo_entry *whole, const struct node *before,
                            const struct node *after)
{
    if (node_same(before, after))
        return;
    struct undo_entry *entry = ARRAY_PUSH(part->entries, part->count);
    *entry =
        (struct undo_entry){.name = string_copy(whole->name), .before = *before, .after = *after, .rank = whole->rank};
    if (!node_same(before, &whole->before)) {
        entry->unseen = before->kind != NODE_ABSENT && !node_same(before, &whole->after);
        return;
    }
    entry->unkept = whole->unkept;
    entry->spare = whole->spare;
    entry->joined = whole->joined;
    entry->attributes = string_copy(whole->attributes);
}

static int split_compare(const void *left_item, const void *right_item)
{
    const struct undo_record *left = left_item;
    const struct undo_record *right = right_item;
    if (left->began_ms != right->began_ms)
        return left->began_ms < right->began_ms ? -1 : 1;
    return (left->step > right->step) - (left->step < right->step);
}

static void split_add_parts(struct undo_log *log, const struct undo_record *whole)
{
    size_t first = log->count;
    for (size_t i = 0; i < whole->part_count; i++) {
        const struct undo_part *part = &whole->parts[i];
        *ARRAY_PUSH(log->records, log->count) = (struct undo_record){.id = string_format("%s#%zu", whole->id, i),
                                                                     .run = string_copy(part->run),
                                                                     .step = part->step,
                                                                     .began_ms = part->began_ms,
                                                                     .time_ms = whole->time_ms,
                                                                     .made_ms = part->made_ms,
                                                                     .label = string_copy(part->label),
                                                                     .by_tool = part->by_tool,
                                                                     .whole = whole->id,
                                                                     .settled = whole->settled,
                                                                     .landed = whole->landed};
    }
    struct undo_record *parts = log->records + first;
    for (const struct undo_entry *entry = whole->entries; entry != END_OF(whole->entries, whole->count); entry++) {
        const struct node *before = &entry->before;
        size_t part = entry->part;
        for (size_t i = entry->version_count; i-- > 0;) {
            split_add_entry(&parts[part], entry, before, &entry->versions[i].before);
            before = &entry->versions[i].before;
            part = entry->versions[i].part;
        }
        split_add_entry(&parts[part], entry, before, &entry->after);
    }
    qsort(parts, whole->part_count, sizeof *parts, split_compare);
    /* A step of which nothing has landed is still wholly in the draft. */
    for (size_t i = 0; i < whole->part_count; i++)
        parts[i].landed &= parts[i].count > 0;
}

void undo_split(struct undo_log *log)
{
    struct undo_log split = {0};
    for (size_t i = 0; i < log->count; i++) {
        *ARRAY_PUSH(split.records, split.count) = log->records[i];
        if (log->records[i].part_count)
            split_add_parts(&split, &log->records[i]);
    }
    free(log->records);
    *log = split;
    undo_log_replay(log);
}

void undo_split_rejoin(struct strings *ids, const struct undo_log *log, const struct strings *reverts)
{
    for (const struct undo_record *record = log->records; record != END_OF(log->records, log->count); record++) {
        bool all = record->part_count && record->landed;
        for (size_t i = 1; i <= record->part_count; i++)
            all &= !record[i].landed || strings_contain(reverts, record[i].id);
        if (all || strings_contain(reverts, record->id))
            strings_add(ids, record->id);
        if (all)
            record += record->part_count;
    }
}
