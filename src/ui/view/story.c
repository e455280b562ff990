#include "ui/view/story.h"

#include <stdlib.h>
#include <string.h>

enum { STORY_MAX_ENTRIES = 20000 };
#define STORY_MAX_BYTES MIB(32)

void story_free(struct story *story)
{
    for (size_t i = 0; i < story->count; i++)
        entry_free(&story->entries[i]);
    free(story->entries);
    free(story->tool);
    json_free_variable(&story->plan);
}

static void forget_oldest(struct story *story, size_t count)
{
    for (size_t i = 0; i < count; i++)
        entry_free(&story->entries[i]);
    story->count -= count;
    story->forgotten += count;
    memmove(story->entries, story->entries + count, story->count * sizeof *story->entries);
}

void story_forget_excess(struct story *story)
{
    size_t bytes = 0;
    for (size_t i = story->count; i--;) {
        if (bytes > STORY_MAX_BYTES) {
            forget_oldest(story, i + 1);
            return;
        }
        bytes += story->entries[i].text.len + story->entries[i].result.len + story->entries[i].output_bytes;
    }
}

struct entry *story_last(const struct story *story)
{
    return story->count ? &story->entries[story->count - 1] : NULL;
}

struct entry *story_add(struct story *story, enum entry_kind kind)
{
    if (story->count == STORY_MAX_ENTRIES)
        forget_oldest(story, STORY_MAX_ENTRIES / 2);
    const struct entry *last = story_last(story);
    bool after_receipt = last && last->kind == ENTRY_RECEIPT;
    bool spaced = last && !(after_receipt && (kind == ENTRY_RECEIPT || kind == ENTRY_COMMAND));
    struct entry *entry = ARRAY_PUSH(story->entries, story->count);
    *entry = (struct entry){.kind = kind, .spaced = spaced};
    return entry;
}

struct entry *story_add_receipt(struct story *story, enum tone tone, const char *mark, const char *verb)
{
    struct entry *entry = story_add(story, ENTRY_RECEIPT);
    entry_set_headline(entry, tone, mark, verb);
    return entry;
}

void story_clear(struct story *story)
{
    json_free_variable(&story->plan);
    if (story->count)
        forget_oldest(story, story->count);
    story->run_start = story->forgotten;
}

size_t story_end(const struct story *story)
{
    return story->forgotten + story->count;
}

size_t story_index(const struct story *story, size_t number)
{
    return size_max(number, story->forgotten) - story->forgotten;
}
