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

static bool is_replaced(struct cursor body, const struct pe_image *image,
                        const struct metadata *metadata, uint32_t token)
{
    struct cursor own = pe_at(image, metadata_cell(metadata, token, 0), (uint32_t)body.size);
    return own.failed || (own.data != body.data && memcmp(own.data, body.data, body.size) != 0);
}

struct cursor original_il_body(uintptr_t module, uint32_t token)
{
    struct pe_image image;
    struct metadata metadata;
    struct cursor body = get_il_body(module, token);
    bool is_original = !body.failed && open_module(module, &image, &metadata) &&
                       !is_replaced(body, &image, &metadata, token);
    return is_original ? body : (struct cursor){0};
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
    return !is_replaced(body, &image, &metadata, event->token) && is_of_original_version(event);
}
