#include "core/base/map.h"

#include <stdlib.h>

/* FNV-1a, seeded by where the program was loaded, so that a repository cannot ship names that all collide. */
static uint64_t hash_of(struct view key)
{
    static const char anchor;
    uint64_t hash = 0xcbf29ce484222325U ^ (uint64_t)(uintptr_t)&anchor;
    for (size_t i = 0; i < key.len; i++)
        hash = (hash ^ (unsigned char)key.data[i]) * 0x100000001b3U;
    return hash ^ (hash >> 32);
}

static struct map_entry *map_locate(const struct map *map, struct view key, uint64_t hash)
{
    for (size_t i = (size_t)hash;; i++) {
        struct map_entry *entry = &map->slots[i & (map->capacity - 1)];
        if (!entry->key || (entry->hash == hash && view_equal(key, (struct view){entry->key, entry->key_len})))
            return entry;
    }
}

static void map_grow(struct map *map)
{
    struct map bigger = {.capacity = size_max(map->capacity * 2, 16), .count = map->count};
    bigger.slots = memory_new(bigger.capacity, sizeof *bigger.slots);
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(map, &position));)
        *map_locate(&bigger, (struct view){entry->key, entry->key_len}, entry->hash) = *entry;
    free(map->slots);
    *map = bigger;
}

void map_free(struct map *map, void (*release)(void *value))
{
    size_t position = 0;
    for (struct map_entry *entry; (entry = map_next(map, &position));) {
        free(entry->key);
        if (release && entry->value)
            release(entry->value);
    }
    free(map->slots);
    *map = (struct map){0};
}

void **map_slot(struct map *map, struct view key)
{
    if (map->count * 2 >= map->capacity && !map_has(map, key))
        map_grow(map);
    uint64_t hash = hash_of(key);
    struct map_entry *entry = map_locate(map, key, hash);
    if (!entry->key) {
        *entry = (struct map_entry){.key = view_copy(key), .key_len = key.len, .hash = hash};
        map->count++;
    }
    return &entry->value;
}

void *map_get(const struct map *map, struct view key)
{
    return map->count ? map_locate(map, key, hash_of(key))->value : NULL;
}

bool map_has(const struct map *map, struct view key)
{
    return map->count && map_locate(map, key, hash_of(key))->key;
}

struct map_entry *map_next(const struct map *map, size_t *position)
{
    while (*position < map->capacity) {
        struct map_entry *entry = &map->slots[(*position)++];
        if (entry->key)
            return entry;
    }
    return NULL;
}
