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
    struct hash_index index; /* by the hash of a node's whole path */
    VECTOR(uint32_t) hashes; /* of the path being added */
};

static inline void tree_init(struct tree *tree)
{
    *tree = (struct tree){0};
    vector_push(&tree->nodes, (struct tree_node){0});
}

/* Finds or adds the nodes of a path from the root, given leaf first, and returns the leaf's. */
uint32_t tree_add_path(struct tree *tree, const uint32_t *labels, size_t length);

/* The same for one node. Build a tree with only one of the two functions. */
uint32_t tree_add_child(struct tree *tree, uint32_t parent, uint32_t label);

static inline void tree_free(struct tree *tree)
{
    vector_free(&tree->nodes);
    vector_free(&tree->hashes);
    hash_index_free(&tree->index);
}

#endif
