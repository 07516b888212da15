/* Ranges of addresses that do not overlap, kept in sorted blocks so that a million of them can
 * come and go in any order. All zeros is an empty map. */
#ifndef TOOLS_BASE_RANGE_MAP_H
#define TOOLS_BASE_RANGE_MAP_H

#include "tools/base/memory.h"

struct range {
    uint64_t start;
    uint64_t end; /* exclusive */
    void *value;
    uint64_t extra;
};

struct range_map {
    VECTOR(struct range_block) blocks;
};

/* The results are valid until the map changes. NULL if there is no such range. */
const struct range *range_map_find(const struct range_map *map, uint64_t address);
const struct range *range_map_first_ending_after(const struct range_map *map, uint64_t address);

/* Of the highest range, or 0. */
uint64_t range_map_end(const struct range_map *map);

/* The range is not empty and overlaps none in the map. */
void range_map_insert(struct range_map *map, struct range range);

/* Takes out, whole, the lowest range that overlaps [start, end). False if there is none. */
bool range_map_take(struct range_map *map, uint64_t start, uint64_t end, struct range *taken);

void range_map_copy(struct range_map *copy, const struct range_map *map);
void range_map_free(struct range_map *map);

#endif
