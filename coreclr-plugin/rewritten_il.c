#include "coreclr-plugin/rewritten_il.h"

#include "common/basics.h"
#include "coreclr-plugin/names.h"
#include "coreclr-plugin/profiling_api.h"

/* The latest, because one compilation may interrupt another. */
static _Thread_local struct {
    struct start {
        uint64_t method;
        uint32_t il_size;
    } items[16];
    unsigned count;
} starts;

void rewritten_il_note_start(uint64_t method, uint32_t il_size)
{
    starts.items[starts.count++ % COUNT_OF(starts.items)] = (struct start){method, il_size};
}

static uint32_t il_size_of(struct cursor body)
{
    const uint8_t tiny_header = 2;
    uint8_t first = cursor_u8(&body);
    cursor_take(&body, 3);
    return (first & 3) == tiny_header ? first >> 2 : cursor_u32(&body);
}

/* A ReJIT leaves the method's body alone, and adds a version with IL of its own. The runtime does
 * not list the versions during a compilation, so there the size has to tell. */
static bool is_of_another_version(uint64_t method, struct cursor body)
{
    for (unsigned age = 1; age <= SMALLER(starts.count, COUNT_OF(starts.items)); age++) {
        const struct start *start = &starts.items[(starts.count - age) % COUNT_OF(starts.items)];
        if (start->method == method)
            return start->il_size != il_size_of(body);
    }
    uintptr_t versions[2] = {0};
    uint32_t count = 0;
    get_il_versions(method, COUNT_OF(versions), &count, versions);
    return versions[0] || versions[1];
}

uint32_t size_of_original_il(const struct method_event *event)
{
    if (event->flags & METHOD_IS_DYNAMIC)
        return 0;
    struct pe_image image;
    struct metadata metadata;
    struct cursor body = get_il_body(event->module, event->token);
    if (body.failed || !open_module(event->module, &image, &metadata))
        return UINT32_MAX;
    struct cursor own =
        pe_at(&image, metadata_cell(&metadata, event->token, 0), (uint32_t)body.size);
    bool is_replaced =
        own.failed || (own.data != body.data && memcmp(own.data, body.data, body.size) != 0);
    return is_replaced || is_of_another_version(event->method, body) ? 0 : il_size_of(body);
}

void drop_offsets_of_longer_il(struct jitagent_code *code, uint32_t il_size)
{
    for (uint32_t i = 0; i < code->offset_count; i++) {
        uint32_t offset = code->offsets[i].bytecode_offset;
        if (offset != JITAGENT_NO_BYTECODE && offset > il_size)
            code->offset_count = 0;
    }
}
