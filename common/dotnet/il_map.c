#include "common/dotnet/il_map.h"

#include <stdlib.h>

/* Of several entries for one place, the last statement is the one that has code there. */
static int compare_offsets(const void *left, const void *right)
{
    const struct jitagent_offset *a = left;
    const struct jitagent_offset *b = right;
    if (a->code_offset != b->code_offset)
        return a->code_offset < b->code_offset ? -1 : 1;
    int32_t first = (int32_t)a->bytecode_offset;
    int32_t second = (int32_t)b->bytecode_offset;
    return (first > second) - (first < second);
}

size_t il_map_sort(struct jitagent_offset *offsets, size_t count)
{
    if (count > 1)
        qsort(offsets, count, sizeof *offsets, compare_offsets);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || offsets[i + 1].code_offset != offsets[i].code_offset)
            offsets[kept++] = offsets[i];
    }
    return kept;
}
