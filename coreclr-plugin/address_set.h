/* A set of addresses: a tree whose keys are the values themselves. It starts as all zeros. */
#ifndef CORECLR_PLUGIN_ADDRESS_SET_H
#define CORECLR_PLUGIN_ADDRESS_SET_H

#include <search.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct address_set {
    void *root;
};

static inline int address_set_compare(const void *left, const void *right)
{
    return (left > right) - (left < right);
}

/* False without the memory. */
static inline bool address_set_add(struct address_set *set, uintptr_t address)
{
    return tsearch((void *)address, &set->root, address_set_compare);
}

static inline bool address_set_has(const struct address_set *set, uintptr_t address)
{
    return tfind((void *)address, &set->root, address_set_compare);
}

static inline void address_set_keep(void *key)
{
    (void)key;
}

static inline void address_set_clear(struct address_set *set)
{
    tdestroy(set->root, address_set_keep);
    set->root = NULL;
}

#endif
