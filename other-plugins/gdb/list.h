/* A growing array that survives a failed allocation, and is searched by address. */
#ifndef OTHER_PLUGINS_GDB_LIST_H
#define OTHER_PLUGINS_GDB_LIST_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* All zeros is an empty one. `items` is the holder's to free. */
struct list {
    void *items;
    size_t count;
    size_t capacity;
    bool is_incomplete; /* memory ran out, and it takes no more */
};

static inline void list_add(struct list *list, const void *item, size_t size)
{
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 16;
        void *items = list->is_incomplete ? NULL : realloc(list->items, capacity * size);
        list->is_incomplete = !items;
        if (!items)
            return;
        list->items = items;
        list->capacity = capacity;
    }
    memcpy((char *)list->items + list->count++ * size, item, size);
}

/* Among items that begin with a rising 64-bit address, the first that is not below `address`. */
static inline size_t list_first_from(const struct list *list, size_t size, uint64_t address)
{
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        uint64_t found;
        memcpy(&found, (const char *)list->items + middle * size, sizeof found);
        if (found < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
