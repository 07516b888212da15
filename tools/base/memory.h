/* Allocation for the tools, which end with an error when memory runs out, and growable arrays. */
#ifndef TOOLS_BASE_MEMORY_H
#define TOOLS_BASE_MEMORY_H

#include "common/basics.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define NEVER_NULL __attribute__((returns_nonnull))

_Noreturn void out_of_memory(void);

NEVER_NULL void *allocate(size_t count, size_t size); /* zeroed */
NEVER_NULL void *allocate_raw(size_t size);
NEVER_NULL void *copy_bytes(const void *bytes, size_t size);
NEVER_NULL char *copy_string(const char *string);
NEVER_NULL char *format_string(const char *format, ...) PRINTF_LIKE(1);

/* All zeros is an empty vector. Growing one moves its items. */
#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

NEVER_NULL void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

#define vector_reserve(vector, more)                                                               \
    ((vector)->items && (vector)->count + (more) <= (vector)->capacity                             \
         ? (void)0                                                                                 \
         : (void)((vector)->items =                                                                \
                      vector_grow((vector)->items, &(vector)->capacity, (vector)->count + (more),  \
                                  sizeof *(vector)->items)))

/* The value must not itself change the vector. */
#define vector_push(vector, ...)                                                                   \
    (vector_reserve(vector, 1), (vector)->items[(vector)->count] = (__VA_ARGS__),                  \
     (void)(vector)->count++)

#define vector_append(vector, source, added)                                                       \
    (vector_reserve(vector, added),                                                                \
     memcpy((vector)->items + (vector)->count, source, (added) * sizeof *(vector)->items),         \
     (void)((vector)->count += (added)))

#define vector_each(item, vector)                                                                  \
    for (__typeof__ (&*(vector)->items)(item) = (vector)->items;                                   \
         (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define vector_sort(vector, compare)                                                               \
    ((vector)->count ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare)   \
                     : (void)0)

#define vector_free(vector) (free((vector)->items), (void)memset(vector, 0, sizeof *(vector)))

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* In items that begin with a rising uint64_t, how many begin with at most `key`. */
static inline size_t count_at_most(const void *items, size_t count, size_t item_size, uint64_t key)
{
    size_t low = 0;
    while (count) {
        size_t half = count / 2;
        uint64_t value;
        memcpy(&value, (const char *)items + (low + half) * item_size, sizeof value);
        low += value <= key ? count - half : 0;
        count = half;
    }
    return low;
}

#define vector_count_at_most(vector, key)                                                          \
    ((vector)->items                                                                               \
         ? count_at_most((vector)->items, (vector)->count, sizeof *(vector)->items, key)           \
         : 0)

/* For qsort, on items that begin with a uint64_t. */
int compare_first_word(const void *left, const void *right);

#endif
