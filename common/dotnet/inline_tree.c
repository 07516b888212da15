#include "common/dotnet/inline_tree.h"

#include <stdlib.h>

struct stored_node {
    uint64_t method;
    uint32_t call_offset;
    uint32_t child, sibling; /* 0 for none */
} __attribute__((packed));

/* A statement begins here. */
struct stored_row {
    uint32_t il_offset;
    uint32_t node;
    uint32_t code_offset;
    uint8_t source;
} __attribute__((packed));

static uint32_t plain_offset(uint32_t il_offset)
{
    return (int32_t)il_offset < 0 ? JITAGENT_NO_BYTECODE : il_offset;
}

static struct stored_node stored_node_at(const struct cursor *nodes, uint32_t index)
{
    struct stored_node stored;
    struct cursor item = cursor_from(nodes, index * sizeof stored);
    cursor_copy(&item, &stored, sizeof stored);
    return stored;
}

/* Children come after their parent, but siblings in any order. */
static bool read_nodes(struct inline_tree *tree, struct cursor nodes)
{
    for (uint32_t i = 0; i < tree->node_count; i++)
        tree->nodes[i].parent = UINT32_MAX;
    for (uint32_t i = 0; i < tree->node_count; i++) {
        struct inline_node *node = &tree->nodes[i];
        struct stored_node stored = stored_node_at(&nodes, i);
        node->method = stored.method;
        node->call_offset = plain_offset(stored.call_offset);
        if (!node->method || (i && node->parent >= i))
            return false;
        for (uint32_t child = stored.child; child; child = stored_node_at(&nodes, child).sibling) {
            if (child <= i || child >= tree->node_count || tree->nodes[child].parent != UINT32_MAX)
                return false;
            tree->nodes[child].parent = i;
        }
    }
    return true;
}

static bool read_rows(struct inline_tree *tree)
{
    struct cursor rows = tree->rows;
    struct stored_row row;
    for (uint32_t least = 0; cursor_left(&rows); least = row.code_offset) {
        cursor_copy(&rows, &row, sizeof row);
        if (row.node >= tree->node_count || row.code_offset < least)
            return false;
        for (uint32_t i = row.node; i && !tree->nodes[i].has_code; i = tree->nodes[i].parent)
            tree->nodes[i].has_code = true;
    }
    return true;
}

bool inline_tree_read(struct inline_tree *tree, struct cursor data, uint64_t method)
{
    size_t nodes = cursor_u32(&data);
    size_t rows = cursor_u32(&data);
    *tree = (struct inline_tree){.node_count = (uint32_t)nodes};
    if (nodes < 2 ||
        cursor_left(&data) != nodes * sizeof(struct stored_node) + rows * sizeof(struct stored_row))
        return false;
    tree->nodes = calloc(nodes, sizeof *tree->nodes);
    tree->frames = malloc((2 * nodes + rows) * sizeof *tree->frames);
    tree->spans = malloc((rows + 1) * sizeof *tree->spans);
    tree->rows = cursor_from(&data, data.at + nodes * sizeof(struct stored_node));
    return tree->nodes && tree->frames && tree->spans &&
           read_nodes(tree, cursor_from(&data, data.at)) && tree->nodes[0].method == method &&
           read_rows(tree);
}

void inline_tree_free(struct inline_tree *tree)
{
    free(tree->nodes);
    free(tree->frames);
    free(tree->spans);
}

static uint32_t add_frame(struct inline_tree *tree, struct jitagent_code *code,
                          const struct inline_node *node, uint32_t il_offset)
{
    if (node->function == JITAGENT_NO_FRAME)
        return node->call_frame;
    tree->frames[code->frame_count] =
        (struct jitagent_frame){node->function, il_offset, node->call_frame};
    return code->frame_count++;
}

void inline_tree_describe(struct inline_tree *tree, struct jitagent_code *code)
{
    code->frames = tree->frames;
    code->spans = tree->spans;
    code->frame_count = code->span_count = 0;
    tree->nodes[0].call_frame = JITAGENT_NO_FRAME;
    for (struct inline_node *node = tree->nodes + 1; node < tree->nodes + tree->node_count;
         node++) {
        node->call_frame = add_frame(tree, code, &tree->nodes[node->parent],
                                     node->has_code ? node->call_offset : JITAGENT_NO_BYTECODE);
        /* No span leads to this frame. It tells whose calls may stand in the parent's code. */
        if (!node->has_code)
            add_frame(tree, code, node, JITAGENT_NO_BYTECODE);
    }
    for (struct cursor rows = tree->rows; cursor_left(&rows);) {
        struct stored_row row;
        cursor_copy(&rows, &row, sizeof row);
        const struct jitagent_span *last =
            code->span_count ? &tree->spans[code->span_count - 1] : NULL;
        /* The IL map has the lines of the method itself. */
        if (!row.node && (!last || last->frame == JITAGENT_NO_FRAME))
            continue;
        /* Of several statements at one place, the last is the one that has code there. */
        code->span_count -= last && last->code_offset == row.code_offset;
        tree->spans[code->span_count++] = (struct jitagent_span){
            row.code_offset,
            row.node ? add_frame(tree, code, &tree->nodes[row.node], plain_offset(row.il_offset))
                     : JITAGENT_NO_FRAME};
    }
}
