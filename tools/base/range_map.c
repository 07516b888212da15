#include "tools/base/range_map.h"

enum {
    BLOCK_CAPACITY = 64
};

/* Never empty. */
struct range_block {
    uint64_t start; /* of its first range */
    struct range *ranges;
    size_t count;
};

struct place {
    size_t block;
    size_t slot;
};

/* Just behind the last range that starts at or before `address`, in a map that is not empty. */
static struct place place_after(const struct range_map *map, uint64_t address)
{
    size_t before = vector_count_at_most(&map->blocks, address);
    if (before == 0)
        return (struct place){0, 0};
    const struct range_block *block = &map->blocks.items[before - 1];
    return (struct place){
        before - 1, count_at_most(block->ranges, block->count, sizeof *block->ranges, address)};
}

static struct range *first_ending_after(const struct range_map *map, uint64_t address,
                                        struct place *place)
{
    if (map->blocks.count == 0)
        return NULL;
    *place = place_after(map, address);
    const struct range_block *block = &map->blocks.items[place->block];
    if (place->slot > 0 && block->ranges[place->slot - 1].end > address)
        place->slot--;
    else if (place->slot == block->count)
        *place = (struct place){place->block + 1, 0};
    if (place->block == map->blocks.count)
        return NULL;
    return &map->blocks.items[place->block].ranges[place->slot];
}

const struct range *range_map_first_ending_after(const struct range_map *map, uint64_t address)
{
    struct place place;
    return first_ending_after(map, address, &place);
}

const struct range *range_map_find(const struct range_map *map, uint64_t address)
{
    const struct range *range = range_map_first_ending_after(map, address);
    return range && range->start <= address ? range : NULL;
}

uint64_t range_map_end(const struct range_map *map)
{
    if (map->blocks.count == 0)
        return 0;
    const struct range_block *last = &map->blocks.items[map->blocks.count - 1];
    return last->ranges[last->count - 1].end;
}

static struct range_block *add_block(struct range_map *map, size_t at)
{
    vector_reserve(&map->blocks, 1);
    struct range_block *block = &map->blocks.items[at];
    memmove(block + 1, block, (map->blocks.count++ - at) * sizeof *block);
    *block = (struct range_block){.ranges = allocate_raw(BLOCK_CAPACITY * sizeof(struct range))};
    return block;
}

void range_map_insert(struct range_map *map, struct range range)
{
    struct place place = {0, 0};
    if (map->blocks.count)
        place = place_after(map, range.start);
    struct range_block *block =
        map->blocks.count ? &map->blocks.items[place.block] : add_block(map, 0);
    if (block->count == BLOCK_CAPACITY) {
        /* A JIT mostly appends, and then the full block may stay full. */
        size_t kept = place.slot == BLOCK_CAPACITY ? BLOCK_CAPACITY : BLOCK_CAPACITY / 2;
        struct range_block *upper = add_block(map, place.block + 1);
        block = upper - 1;
        upper->count = BLOCK_CAPACITY - kept;
        memcpy(upper->ranges, block->ranges + kept, upper->count * sizeof range);
        upper->start = upper->count ? upper->ranges[0].start : range.start;
        block->count = kept;
        if (place.slot >= kept) {
            block = upper;
            place.slot -= kept;
        }
    }
    struct range *slot = block->ranges + place.slot;
    memmove(slot + 1, slot, (block->count++ - place.slot) * sizeof range);
    *slot = range;
    block->start = block->ranges[0].start;
}

bool range_map_take(struct range_map *map, uint64_t start, uint64_t end, struct range *taken)
{
    struct place place;
    struct range *range = first_ending_after(map, start, &place);
    if (!range || range->start >= end || start >= end)
        return false;
    *taken = *range;
    struct range_block *block = &map->blocks.items[place.block];
    memmove(range, range + 1, (--block->count - place.slot) * sizeof *range);
    if (block->count) {
        block->start = block->ranges[0].start;
    } else {
        free(block->ranges);
        memmove(block, block + 1, (--map->blocks.count - place.block) * sizeof *block);
    }
    return true;
}

void range_map_copy(struct range_map *copy, const struct range_map *map)
{
    *copy = (struct range_map){0};
    vector_each (block, &map->blocks) {
        struct range_block *added = add_block(copy, copy->blocks.count);
        added->start = block->start;
        added->count = block->count;
        memcpy(added->ranges, block->ranges, block->count * sizeof *block->ranges);
    }
}

void range_map_free(struct range_map *map)
{
    vector_each (block, &map->blocks)
        free(block->ranges);
    vector_free(&map->blocks);
}
