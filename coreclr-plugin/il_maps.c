#include "coreclr-plugin/il_maps.h"

#include "common/dotnet/il_map.h"
#include "coreclr-plugin/profiling_api.h"

#include <stdlib.h>

enum {
    IL_MAP_KEYWORD = 0x20000,
    FIRST_WITH_CHEAP_EVENT = 10,
};

static enum {
    NO_ROUTE,
    BY_EVENT,
    BY_ASKING
} route;

uint64_t il_maps_choose_route(unsigned wishes)
{
    /* Lines have to be there with the load, and the event comes after it. */
    if (runtime_major_version() >= FIRST_WITH_CHEAP_EVENT && !(wishes & JITAGENT_WANTS_LINES))
        route = BY_EVENT;
    else
        route = wishes & JITAGENT_WANTS_OFFSETS ? BY_ASKING : NO_ROUTE;
    return route == BY_EVENT ? IL_MAP_KEYWORD : 0;
}

bool il_maps_are_taken(void)
{
    return route != NO_ROUTE;
}

static uint32_t add_offset(struct jitagent_offset *offsets, uint32_t count, uint32_t code_offset,
                           int32_t il_offset)
{
    offsets[count].code_offset = code_offset;
    return count + il_map_translate(code_offset, il_offset, &offsets[count].bytecode_offset);
}

void *il_maps_ask(struct jitagent_code *code)
{
    uintptr_t address = (uintptr_t)code->address;
    uint32_t capacity = 0;
    if (route != BY_ASKING || get_il_map(address, 0, &capacity, NULL) < 0 || capacity == 0)
        return NULL;
    struct jitagent_offset *offsets =
        malloc(capacity * (sizeof *offsets + sizeof(struct il_to_native)));
    if (!offsets)
        return NULL;
    struct il_to_native *map = (struct il_to_native *)(offsets + capacity);
    uint32_t count = 0;
    if (get_il_map(address, capacity, &count, map) < 0 || count > capacity)
        count = 0;
    for (uint32_t i = 0; i < count; i++)
        code->offset_count =
            add_offset(offsets, code->offset_count, map[i].start, map[i].il_offset);
    code->offsets = offsets;
    return offsets;
}

void *il_maps_read_event(struct jitagent_code *code, uint64_t method, struct cursor payload)
{
    if (cursor_u64(&payload) != method)
        return NULL;
    cursor_take(&payload, 9); /* the version and the extent */
    size_t capacity = cursor_u16(&payload);
    struct cursor code_offsets = cursor_slice(&payload, payload.at + 4 * capacity, 4 * capacity);
    struct jitagent_offset *offsets =
        capacity && !code_offsets.failed ? malloc(capacity * sizeof *offsets) : NULL;
    if (!offsets)
        return NULL;
    while (cursor_left(&code_offsets))
        code->offset_count = add_offset(offsets, code->offset_count, cursor_u32(&code_offsets),
                                        (int32_t)cursor_u32(&payload));
    code->offsets = offsets;
    return offsets;
}
