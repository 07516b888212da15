/* What CoreCLR's JIT tells of inlining in its "rich debug info", turned into the frames and spans
 * of jitagent.h. The layout is the runtime's private one, so all of it is checked before use. */
#ifndef COMMON_DOTNET_INLINE_TREE_H
#define COMMON_DOTNET_INLINE_TREE_H

#include "agent/include/jitagent.h"
#include "common/cursor.h"

/* The compiled method, which comes first, or one call that was inlined. */
struct inline_node {
    uint64_t method;
    uint32_t call_offset; /* in its parent's IL, or JITAGENT_NO_BYTECODE */
    uint32_t parent;      /* a lower index */
    uint32_t function;    /* the caller's to set; JITAGENT_NO_FRAME makes it part of its parent */
    uint32_t call_frame;
    bool has_code; /* it or one below it has a row */
};

struct inline_tree {
    struct inline_node *nodes;
    uint32_t node_count;
    struct cursor rows;
    struct jitagent_frame *frames;
    struct jitagent_span *spans;
};

/* False unless `data` is a tree of `method`, with something inlined. It is to be freed either way.
 */
bool inline_tree_read(struct inline_tree *tree, struct cursor data, uint64_t method);
void inline_tree_free(struct inline_tree *tree);

/* Gives `code` its frames and spans, with IL offsets for lines. They belong to the tree. */
void inline_tree_describe(struct inline_tree *tree, struct jitagent_code *code);

#endif
