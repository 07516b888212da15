/* Hash tables. All zeros is an empty one. */
#ifndef TOOLS_BASE_HASH_H
#define TOOLS_BASE_HASH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline uint64_t hash_word(uint64_t word)
{
    word = (word ^ word >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    word = (word ^ word >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return word ^ word >> 32;
}

uint64_t hash_bytes(const void *bytes, size_t size);

static inline uint64_t word_of_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* From any word to a word that is not 0. */
struct word_map {
    struct word_entry {
        uint64_t key;
        uint64_t value; /* 0 in a free slot */
    } * slots;
    size_t capacity;
    size_t count;
};

/* 0 if the key is absent. */
uint64_t word_map_get(const struct word_map *map, uint64_t key);
void word_map_put(struct word_map *map, uint64_t key, uint64_t value);
void word_map_remove(struct word_map *map, uint64_t key);
void word_map_free(struct word_map *map);

static inline void *pointer_map_get(const struct word_map *map, uint64_t key)
{
    return (void *)(uintptr_t)word_map_get(map, key);
}

static inline void pointer_map_put(struct word_map *map, uint64_t key, void *value)
{
    word_map_put(map, key, (uintptr_t)value);
}

/* Each value in turn, then NULL. Start with `*position` 0. */
void *pointer_map_next(const struct word_map *map, size_t *position);

/* The outer loop runs once, and only declares the position. */
// NOLINTBEGIN(bugprone-macro-parentheses): `type` and `item` make a declaration
#define pointer_map_each(type, item, map)                                                          \
    for (size_t item##_position = 0; item##_position != SIZE_MAX; item##_position = SIZE_MAX)      \
        for (type * item; (item = pointer_map_next(map, &item##_position));)
// NOLINTEND(bugprone-macro-parentheses)

/* Finds items that are kept elsewhere, by their number, which is not 0. The caller compares:
 *
 *     for (size_t probe = 0; (number = hash_index_next(&index, hash, &probe));)
 *         if (is_equal(items[number], wanted)) ...
 */
struct hash_index {
    struct index_entry {
        uint32_t hash;
        uint32_t number;
    } * slots;
    size_t capacity;
    size_t count;
};

/* Where the search for `hash` starts, in an index that has room. */
static inline const struct index_entry *hash_index_home(const struct hash_index *index,
                                                        uint32_t hash)
{
    return &index->slots[hash & (index->capacity - 1)];
}

static inline uint32_t hash_index_next(const struct hash_index *index, uint32_t hash, size_t *probe)
{
    while (index->capacity) {
        struct index_entry entry = index->slots[(hash + (*probe)++) & (index->capacity - 1)];
        if (entry.number == 0 || entry.hash == hash)
            return entry.number;
    }
    return 0;
}

void hash_index_reserve(struct hash_index *index, size_t more);
void hash_index_add(struct hash_index *index, uint32_t hash, uint32_t number);
void hash_index_free(struct hash_index *index);

#endif
