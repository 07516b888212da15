/* Adds source positions, and the modules that they are in, to a profile, each once. */
#ifndef TOOLS_MERGE_LINES_POSITIONS_H
#define TOOLS_MERGE_LINES_POSITIONS_H

#include "tools/formats/profile.h"

struct positions {
    struct profile *profile;
    struct hash_index index;
    struct word_map modules;
};

static inline uint32_t positions_add_module(struct positions *positions, const char *name,
                                            const char *path, const char *build_id)
{
    struct profile *profile = positions->profile;
    struct profile_module module = {profile_intern(profile, name), profile_intern(profile, path),
                                    profile_intern(profile, build_id), ORIGIN_UNKNOWN};
    uint64_t key = hash_bytes(&module, sizeof module);
    if (!word_map_get(&positions->modules, key)) {
        word_map_put(&positions->modules, key, profile->modules.count);
        vector_push(&profile->modules, module);
    }
    return (uint32_t)word_map_get(&positions->modules, key);
}

/* `function` is NULL unless it was inlined at `caller`. */
static inline uint32_t positions_add_in(struct positions *positions, uint32_t module,
                                        const char *function, const char *file, uint32_t line,
                                        uint32_t caller)
{
    struct profile *profile = positions->profile;
    struct profile_position position = {
        profile_intern(profile, function), profile_intern(profile, file), line, caller, 0, module};
    uint32_t hash = (uint32_t)hash_bytes(&position, sizeof position);
    uint32_t number;
    for (size_t probe = 0; (number = hash_index_next(&positions->index, hash, &probe));) {
        if (memcmp(&profile->positions.items[number], &position, sizeof position) == 0)
            return number;
    }
    number = (uint32_t)profile->positions.count;
    vector_push(&profile->positions, position);
    hash_index_add(&positions->index, hash, number);
    return number;
}

static inline uint32_t positions_add(struct positions *positions, const char *function,
                                     const char *file, uint32_t line, uint32_t caller)
{
    return positions_add_in(positions, 0, function, file, line, caller);
}

/* Notes that the code being listed, of this size, has `function` inlined at no known place. */
static inline void positions_mark_unplaced(struct positions *positions, const char *function,
                                           uint64_t size)
{
    uint32_t nowhere = positions_add(positions, NULL, NULL, 0, 0);
    struct profile_mark mark = {
        (uint32_t)size, positions_add(positions, function, NULL, 0, nowhere), NO_IL_OFFSET, 0};
    vector_push(&positions->profile->marks, mark);
}

#endif
