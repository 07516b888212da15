#include "tools/base/tree.h"

/* A large tree is bound by cache misses. Hashes of whole paths do not depend on the nodes that are
 * found, so the misses of all levels can be under way at once. */
static void hash_path(struct tree *tree, const uint32_t *labels, size_t length)
{
    vector_reserve(&tree->hashes, length);
    hash_index_reserve(&tree->index, length);
    uint64_t hash = 0;
    for (size_t i = length; i-- > 0;) {
        hash = (hash + labels[i] + 1) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
        tree->hashes.items[i] = (uint32_t)hash;
        __builtin_prefetch(hash_index_home(&tree->index, (uint32_t)hash));
    }
}

static uint32_t find_child(const struct tree *tree, uint32_t parent, uint32_t label, uint32_t hash)
{
    uint32_t node;
    for (size_t probe = 0; (node = hash_index_next(&tree->index, hash, &probe));) {
        if (tree->nodes.items[node].parent == parent && tree->nodes.items[node].label == label)
            break;
    }
    return node;
}

uint32_t tree_add_path(struct tree *tree, const uint32_t *labels, size_t length)
{
    hash_path(tree, labels, length);
    uint32_t node = 0;
    for (uint32_t child; length && (child = find_child(tree, node, labels[length - 1],
                                                       tree->hashes.items[length - 1]));
         length--)
        node = child;
    while (length--) {
        vector_push(&tree->nodes, (struct tree_node){node, labels[length]});
        node = (uint32_t)tree->nodes.count - 1;
        hash_index_add(&tree->index, tree->hashes.items[length], node);
    }
    return node;
}

uint32_t tree_add_child(struct tree *tree, uint32_t parent, uint32_t label)
{
    uint32_t hash = (uint32_t)hash_word(word_of_pair(parent, label));
    uint32_t node = find_child(tree, parent, label, hash);
    if (node)
        return node;
    vector_push(&tree->nodes, (struct tree_node){parent, label});
    node = (uint32_t)tree->nodes.count - 1;
    hash_index_reserve(&tree->index, 1);
    hash_index_add(&tree->index, hash, node);
    return node;
}
