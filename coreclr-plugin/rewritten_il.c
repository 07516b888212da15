#include "coreclr-plugin/rewritten_il.h"

#include "common/basics.h"
#include "coreclr-plugin/names.h"
#include "coreclr-plugin/profiling_api.h"

enum {
    MOST_VERSIONS = 32 /* of one IL: its tiers, and one for each loop that was entered by OSR */
};

/* A ReJIT leaves the method's body alone, and adds a version with IL of its own. */
static bool is_of_original_version(const struct method_event *event)
{
    uintptr_t starts[MOST_VERSIONS] = {0};
    uint32_t count = 0;
    get_original_code_starts(event->method, COUNT_OF(starts), &count, starts);
    for (size_t i = 0; i < SMALLER(count, COUNT_OF(starts)); i++) {
        if (starts[i] == event->address)
            return true;
    }
    return false;
}

bool is_of_original_il(const struct method_event *event)
{
    if (event->flags & METHOD_IS_DYNAMIC)
        return false;
    struct pe_image image;
    struct metadata metadata;
    struct cursor body = get_il_body(event->module, event->token);
    if (body.failed || !open_module(event->module, &image, &metadata))
        return true;
    struct cursor own =
        pe_at(&image, metadata_cell(&metadata, event->token, 0), (uint32_t)body.size);
    bool is_replaced =
        own.failed || (own.data != body.data && memcmp(own.data, body.data, body.size) != 0);
    return !is_replaced && is_of_original_version(event);
}
