/* Remembers the frames of return addresses while an address space stays as it is. It saves three
 * searches for most frames of a long recording, and may forget anything. All zeros is empty. */
#ifndef TOOLS_MERGE_NAMES_FRAME_CACHE_H
#define TOOLS_MERGE_NAMES_FRAME_CACHE_H

#include "tools/base/hash.h"
#include "tools/base/memory.h"

enum {
    FRAME_CACHE_WAYS = 4,
    SMALLEST_FRAME_CACHE = 1 << 12,
    LARGEST_FRAME_CACHE = 1 << 21,
};

struct frame_cache {
    struct cached_frame {
        uint64_t address;
        uint32_t generation;
        uint32_t frame;
    } * slots;
    size_t size;
    size_t evictions; /* of entries that were still good */
};

/* Call it before the first use, too. */
static inline void frame_cache_grow_if_crowded(struct frame_cache *cache)
{
    if (cache->size == LARGEST_FRAME_CACHE || cache->evictions < cache->size / 4)
        return;
    free(cache->slots);
    cache->size = cache->size ? cache->size * 8 : SMALLEST_FRAME_CACHE;
    cache->slots = allocate(cache->size, sizeof *cache->slots);
    cache->evictions = 0;
}

static inline struct cached_frame *frame_cache_slot(const struct frame_cache *cache,
                                                    uint32_t generation, uint64_t address)
{
    uint64_t hash = (address + ((uint64_t)generation << 20)) * UINT64_C(0x9e3779b97f4a7c15);
    return &cache->slots[hash >> 40 & (cache->size - FRAME_CACHE_WAYS)];
}

static inline uint32_t frame_cache_get(const struct frame_cache *cache, uint32_t generation,
                                       uint64_t address)
{
    const struct cached_frame *set = frame_cache_slot(cache, generation, address);
    for (size_t way = 0; way < FRAME_CACHE_WAYS; way++) {
        if (set[way].address == address && set[way].generation == generation)
            return set[way].frame;
    }
    return 0;
}

static inline void frame_cache_put(struct frame_cache *cache, uint32_t generation, uint64_t address,
                                   uint32_t frame)
{
    struct cached_frame *set = frame_cache_slot(cache, generation, address);
    cache->evictions += set[FRAME_CACHE_WAYS - 1].generation == generation;
    memmove(set + 1, set, (FRAME_CACHE_WAYS - 1) * sizeof *set);
    *set = (struct cached_frame){address, generation, frame};
}

#endif
