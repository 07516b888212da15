/* A table of names by a key, for callbacks: it takes no lock, has a fixed size, and keeps what it
 * is given for the life of the process. All zeros is empty. */
#ifndef CORECLR_PLUGIN_LASTING_NAMES_H
#define CORECLR_PLUGIN_LASTING_NAMES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    LASTING_NAME_BITS = 14
};

struct lasting_name {
    uint64_t key;
    uint64_t detail; /* the caller's */
    char text[];
};

struct lasting_names {
    _Atomic(const struct lasting_name *) slots[1 << LASTING_NAME_BITS];
    _Atomic unsigned count;
};

const struct lasting_name *lasting_names_find(struct lasting_names *names, uint64_t key);

/* Returns what the key has from now on: the first name stays. NULL if there is no room. */
const struct lasting_name *lasting_names_add(struct lasting_names *names, uint64_t key,
                                             uint64_t detail, const char *text);

static inline bool lasting_names_are_full(const struct lasting_names *names)
{
    return names->count >= 3 << (LASTING_NAME_BITS - 2);
}

/* A key for a text, whatever the case of its ASCII letters. It is never 0. */
uint64_t key_of_text(const char *text);

#endif
