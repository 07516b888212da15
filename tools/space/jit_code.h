/* The JIT code that one process has at one moment, built by applying its records in order. */
#ifndef TOOLS_SPACE_JIT_CODE_H
#define TOOLS_SPACE_JIT_CODE_H

#include "tools/base/hash.h"
#include "tools/base/range_map.h"
#include "tools/space/code_stream.h"

/* Both are counted, because a fork child shares them with its parent. Their strings and bytes are
 * in the stream's file. */
struct jit_module {
    unsigned references;
    struct code_stream *stream;
    const char *name;
    const char *path;
    uint8_t guid[16];
    uint64_t image; /* or 0 */
};

struct jit_code {
    unsigned references;
    uint32_t id;
    struct code_stream *stream;
    struct jit_module *module; /* or NULL */
    uint64_t address;
    uint64_t first_address; /* before it was moved; its lines count from there */
    uint64_t size;
    uint64_t method;
    uint64_t load_time;
    const char *name;
    const char *tier;
    const uint8_t *bytes; /* or NULL */
    struct cursor lines;
    struct cursor extras;   /* for `code_extra` */
    struct cursor inlining; /* the same, or those that came later */
    struct cursor eh_frame; /* as in its record */
    const struct jitagent_offset *offsets;
    uint32_t offset_count;
    uint32_t token;
    uint16_t kind;
    uint16_t flags;
};

/* All zeros is an empty map. */
struct jit_map {
    struct range_map code;
    struct word_map modules;
    struct range_map ambiguous;
};

/* New code takes its id from `last_id`. */
void jit_map_apply(struct jit_map *map, const struct code_record *record,
                   struct code_stream *stream, uint32_t *last_id);
/* For records whose times cannot be compared with the samples': nothing is unloaded, and what
 * two methods have occupied belongs to neither. Returns true if the record made that so. */
bool jit_map_apply_timeless(struct jit_map *map, const struct code_record *record,
                            struct code_stream *stream, uint32_t *last_id);

/* The module whose image starts last at or below `address`, or NULL. */
const struct jit_module *jit_map_image_below(const struct jit_map *map, uint64_t address);

/* For a map that was built anew from the start of a segment: code keeps the id that it had in
 * `earlier`. If that `is_whole`, what it lacks was mapped over without the agent's knowing. */
void jit_map_follow(struct jit_map *map, const struct jit_map *earlier, bool is_whole);

void jit_map_remove(struct jit_map *map, uint64_t start, uint64_t end);
void jit_map_copy(struct jit_map *copy, const struct jit_map *map);
void jit_map_clear(struct jit_map *map);

static inline struct jit_code *jit_map_find(const struct jit_map *map, uint64_t address)
{
    const struct range *range = range_map_find(&map->code, address);
    bool is_ambiguous = map->ambiguous.blocks.count && range_map_find(&map->ambiguous, address);
    return range && !is_ambiguous ? range->value : NULL;
}

/* The first code that ends after `address`, for going through all of it; or NULL. */
static inline struct jit_code *jit_map_next(const struct jit_map *map, uint64_t address)
{
    const struct range *range = range_map_first_ending_after(&map->code, address);
    return range ? range->value : NULL;
}

#define jit_map_each(item, map)                                                                    \
    for (struct jit_code * (item) = jit_map_next(map, 0); item;                                    \
         (item) = jit_map_next(map, (item)->address + (item)->size))

#endif
