#include "tools/merge/lines/precompiled_inlining.h"

#include "common/dotnet/method_name.h"
#include "common/dotnet/ready_to_run_inlining.h"

static void add_pair(void *context, uint32_t outer, uint32_t inlined)
{
    struct precompiled_inlining *inlining = context;
    vector_push(&inlining->pairs, word_of_pair(outer, inlined));
}

void precompiled_inlining_mark(struct precompiled_inlining *inlining, struct positions *positions,
                               struct assembly *assembly, uint32_t token, uint64_t size)
{
    if (!inlining->is_read) {
        ready_to_run_each_inlining(&assembly->code, add_pair, inlining);
        vector_sort(&inlining->pairs, compare_first_word);
        inlining->is_read = true;
    }
    static const struct type_arguments unknown;
    const struct signature_scope scope = {
        .metadata = &assembly->metadata, .type_arguments = &unknown, .method_arguments = &unknown};
    size_t end = vector_count_at_most(&inlining->pairs, word_of_pair(token, UINT32_MAX));
    for (size_t i = vector_count_at_most(&inlining->pairs, word_of_pair(token, 0)); i < end; i++) {
        char buffer[2 * MANAGED_NAME_SIZE];
        struct text name = text_over(buffer, sizeof buffer);
        if (method_name_from_metadata(&name, (uint32_t)inlining->pairs.items[i], &scope))
            positions_mark_unplaced(positions, name.data, size);
    }
}
