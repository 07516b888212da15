#include "tools/base/hash.h"

#include "tools/base/memory.h"

uint64_t hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = size;
    const char *at = bytes;
    uint64_t word;
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    word = 0;
    memcpy(&word, at, size);
    return hash_word(hash ^ word);
}

static bool is_crowded(size_t count, size_t capacity)
{
    return (count + 1) * 4 > capacity * 3;
}

static struct word_entry *find_slot(const struct word_map *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    size_t at = hash_word(key) & mask;
    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & mask;
    return &map->slots[at];
}

uint64_t word_map_get(const struct word_map *map, uint64_t key)
{
    return map->capacity ? find_slot(map, key)->value : 0;
}

void word_map_put(struct word_map *map, uint64_t key, uint64_t value)
{
    if (is_crowded(map->count, map->capacity)) {
        struct word_map old = *map;
        map->capacity = LARGER(old.capacity * 2, 16);
        map->slots = allocate(map->capacity, sizeof *map->slots);
        for (size_t i = 0; i < old.capacity; i++) {
            if (old.slots[i].value)
                *find_slot(map, old.slots[i].key) = old.slots[i];
        }
        free(old.slots);
    }
    struct word_entry *slot = find_slot(map, key);
    map->count += slot->value == 0;
    *slot = (struct word_entry){key, value};
}

void word_map_remove(struct word_map *map, uint64_t key)
{
    if (!word_map_get(map, key))
        return;
    struct word_entry *slot = find_slot(map, key);
    slot->value = 0;
    map->count--;
    /* The entries behind the hole may have probed past it. */
    size_t mask = map->capacity - 1;
    for (size_t at = (size_t)(slot - map->slots + 1) & mask; map->slots[at].value;
         at = (at + 1) & mask) {
        struct word_entry moved = map->slots[at];
        map->slots[at].value = 0;
        *find_slot(map, moved.key) = moved;
    }
}

void word_map_free(struct word_map *map)
{
    free(map->slots);
    *map = (struct word_map){0};
}

void *pointer_map_next(const struct word_map *map, size_t *position)
{
    while (*position < map->capacity) {
        uint64_t value = map->slots[(*position)++].value;
        if (value)
            return (void *)(uintptr_t)value;
    }
    return NULL;
}

static void place(struct hash_index *index, struct index_entry entry)
{
    size_t mask = index->capacity - 1;
    size_t at = entry.hash & mask;
    while (index->slots[at].number)
        at = (at + 1) & mask;
    index->slots[at] = entry;
}

void hash_index_reserve(struct hash_index *index, size_t more)
{
    while (is_crowded(index->count + more, index->capacity)) {
        struct hash_index old = *index;
        index->capacity = LARGER(old.capacity * 2, 64);
        index->slots = allocate(index->capacity, sizeof *index->slots);
        for (size_t i = 0; i < old.capacity; i++) {
            if (old.slots[i].number)
                place(index, old.slots[i]);
        }
        free(old.slots);
    }
}

void hash_index_add(struct hash_index *index, uint32_t hash, uint32_t number)
{
    if (is_crowded(index->count, index->capacity))
        hash_index_reserve(index, 1);
    place(index, (struct index_entry){hash, number});
    index->count++;
}

void hash_index_free(struct hash_index *index)
{
    free(index->slots);
    *index = (struct hash_index){0};
}
