/* A hash table from bytes to pointers. It copies its keys; the values are the caller's. A zeroed map is valid. */
#pragma once

#include "core/base/view.h"

struct map_entry {
    char *key; /* terminated; NULL in an empty slot */
    size_t key_len;
    uint64_t hash;
    void *value;
};

struct map {
    struct map_entry *slots;
    size_t capacity;
    size_t count;
};

/* `release`, unless NULL, is called on each value. */
void map_free(struct map *map, void (*release)(void *value));
/* Where the value for `key` is kept, NULL there if the key is new. Valid until the next new key. */
NEVER_NULL void **map_slot(struct map *map, struct view key);
void *map_get(const struct map *map, struct view key);
bool map_has(const struct map *map, struct view key);
/* Visits every entry in no particular order. Start with `*position` at 0; NULL is the end. */
struct map_entry *map_next(const struct map *map, size_t *position);
