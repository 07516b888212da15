#include "tools/report/html/functions.h"

#include "tools/formats/name_parts.h"
#include "tools/formats/origins.h"
#include "tools/report/shape/groups.h"

void page_functions_init(struct page_functions *functions, struct pack *pack,
                         const struct profile *profile)
{
    *functions = (struct page_functions){
        .table = pack_add_table(pack, "function", "mine type namespace module"),
        .profile = profile,
        .count = 1,
    };
    pack_add_row(functions->table, 0);
}

void page_functions_free(struct page_functions *functions)
{
    word_map_free(&functions->rows);
}

uint32_t pack_frame_name(struct pack *pack, const char *name, unsigned kind)
{
    if (kind != CODE_KERNEL || strcmp(name, KERNEL_GROUP) == 0)
        return pack_string(pack, *name ? name : "[unknown]");
    char *marked = format_string("%s_[k]", name);
    uint32_t number = pack_string(pack, marked);
    free(marked);
    return number;
}

static uint32_t add_group(struct page_functions *functions, enum grouping grouping, uint32_t code,
                          uint32_t position)
{
    const struct profile *profile = functions->profile;
    char *name = group_name(profile, grouping, code, position);
    uint32_t number = pack_frame_name(functions->table.pack, name, profile->codes.items[code].kind);
    free(name);
    return number;
}

uint32_t page_function(struct page_functions *functions, uint32_t code, uint32_t position)
{
    const struct profile *profile = functions->profile;
    /* What a native compiler inlined counts as the function that it is in. */
    if (!profile->positions.items[position].caller ||
        !(profile->codes.items[code].flags & CODE_IS_MANAGED))
        position = 0;
    uint64_t key = word_of_pair(code, position);
    uint32_t row = (uint32_t)word_map_get(&functions->rows, key);
    if (row)
        return row;
    uint32_t type = add_group(functions, GROUP_TYPE, code, position);
    uint32_t namespace = add_group(functions, GROUP_NAMESPACE, code, position);
    uint32_t module = add_group(functions, GROUP_MODULE, code, position);
    pack_add_row(functions->table, origin_of(profile, code, position) == ORIGIN_OWN, type,
                 namespace, module);
    word_map_put(&functions->rows, key, functions->count);
    return functions->count++;
}
