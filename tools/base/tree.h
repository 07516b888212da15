/* A tree of labels in which equal paths share their nodes: the form of every set of stacks.
 * Node 0 is the root, and a node's number is greater than its parent's. */
#ifndef TOOLS_BASE_TREE_H
#define TOOLS_BASE_TREE_H

#include "tools/base/hash.h"
#include "tools/base/memory.h"

struct tree_node {
    uint32_t parent;
    uint32_t label;
};

struct tree {
    VECTOR(struct tree_node) nodes;
    struct hash_index index;
};

static inline void tree_init(struct tree *tree)
{
    *tree = (struct tree){0};
    vector_push(&tree->nodes, (struct tree_node){0});
}

/* Finds or adds the child. */
static inline uint32_t tree_child(struct tree *tree, uint32_t parent, uint32_t label)
{
    uint32_t hash = (uint32_t)hash_word(word_of_pair(parent, label));
    uint32_t node;
    for (size_t probe = 0; (node = hash_index_next(&tree->index, hash, &probe));) {
        if (tree->nodes.items[node].parent == parent && tree->nodes.items[node].label == label)
            return node;
    }
    node = (uint32_t)tree->nodes.count;
    vector_push(&tree->nodes, (struct tree_node){parent, label});
    hash_index_add(&tree->index, hash, node);
    return node;
}

static inline void tree_free(struct tree *tree)
{
    vector_free(&tree->nodes);
    hash_index_free(&tree->index);
}

#endif
