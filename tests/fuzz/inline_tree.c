/* The input is the data of the runtime's event of inlined methods, and also a method's IL. */
#include "tests/fuzz/fuzz.h"

#include "common/dotnet/il_calls.h"
#include "common/dotnet/inline_tree.h"

#include <assert.h>

static void fuzz(struct cursor input)
{
    static const struct metadata no_tables;
    il_find_call(input, &no_tables, "");
    struct inline_tree tree;
    struct jitagent_code code = {0};
    if (inline_tree_read(&tree, input, 1)) {
        for (uint32_t i = 1; i < tree.node_count; i++)
            tree.nodes[i].function = tree.nodes[i].method & 1 ? i : JITAGENT_NO_FRAME;
        inline_tree_describe(&tree, &code);
    }
    for (uint32_t i = 0; i < code.frame_count; i++)
        assert(code.frames[i].caller < i || code.frames[i].caller == JITAGENT_NO_FRAME);
    for (uint32_t i = 0; i < code.span_count; i++)
        assert(code.spans[i].frame < code.frame_count || code.spans[i].frame == JITAGENT_NO_FRAME);
    inline_tree_free(&tree);
}
